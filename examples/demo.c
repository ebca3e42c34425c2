// Prints the kernels that this CPU gets, one softmax, and the throughput on a few shapes.
#include <normpack.h>
#include <normpack/ukernels.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CAPACITY = 1 << 17 };
static float logits[CAPACITY], probabilities[CAPACITY];

static void check(npk_status status) {
  if (status != NPK_OK) {
    fprintf(stderr, "normpack: %s\n", npk_status_string(status));
    exit(EXIT_FAILURE);
  }
}

static double seconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void print_kernels(void) {
  printf("normpack %s selected %s. The first kernel of each kind:\n", npk_version(), npk_isa());
  size_t count = 0;
  const npk_ukernel* ukernels = npk_ukernels(&count);
  for (size_t i = 0; i < count; i++) {
    if (npk_selected_ukernel(ukernels[i].kind) == &ukernels[i]) {
      printf("  %s\n", ukernels[i].name);
    }
  }
}

static void print_result(void) {
  const float x[] = {1, 2, 3, -INFINITY};
  float y[4];
  check(npk_softmax(NPK_F32, 1, 4, 1, x, y, NULL));
  printf("\nsoftmax(1, 2, 3, -inf) = %.7f, %.7f, %.7f, %g\n", y[0], y[1], y[2], y[3]);
}

static void print_throughput(size_t rows, size_t length) {
  double best = INFINITY;
  for (const double stop = seconds() + 0.1; seconds() < stop;) {
    const double start = seconds();
    check(npk_softmax(NPK_F32, rows, length, 1, logits, probabilities, NULL));
    best = fmin(best, seconds() - start);
  }
  const double nanoseconds = 1e9 * best / (double)(rows * length);
  printf("  %5zu x %-7zu %6.3f ns an element, %5.2f billion a second\n", rows, length, nanoseconds,
         1 / nanoseconds);
}

int main(void) {
  check(npk_init(NULL));
  print_kernels();
  print_result();

  for (size_t i = 0; i < CAPACITY; i++) {
    logits[i] = 8 * sinf((float)i);
  }
  printf("\nf32 softmax on one thread, rows x length, the best call in 0.1 s:\n");
  print_throughput(4096, 10);
  print_throughput(512, 128);
  print_throughput(64, 1000);
  print_throughput(1, 128256);
  return EXIT_SUCCESS;
}
