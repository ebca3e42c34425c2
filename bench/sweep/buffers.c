// Inputs and outputs. Benchmarks share them, so that each page is filled and mapped only once.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "math/storage.h"

enum { ALIGNMENT = 64, MOST_ELEMENTS = 100 * 1000 * 1000 };

size_t sweep_rotation;

static char* allocate(size_t bytes) {
  char* memory = aligned_alloc(ALIGNMENT, bytes);
  if (!memory) {
    fprintf(stderr, "sweep: cannot allocate %zu bytes; filter out the largest sizes\n", bytes);
    exit(EXIT_FAILURE);
  }
  return memory;
}

// Element i of the data, from a hash of i.
static float sample(sweep_data data, uint64_t i) {
  for (int round = 0; round < 3; round++) {
    i = (i + 1) * 0x9E3779B97F4A7C15;
    i ^= i >> 32;
  }
  if (data == SWEEP_WIDE) {
    return (float)(i & 0xFFFFFF) * (2000.0f / 0xFFFFFF) - 1000.0f;
  }
  int sum = 0;  // of eight random bytes: close to normal, with mean 1020 and deviation 209
  for (; i != 0; i >>= 8) {
    sum += (int)(i & 0xFF);
  }
  return (float)(sum - 1020) * (4.0f / 209);
}

static void store(npk_type type, void* to, float value) {
  if (type == NPK_F32) {
    vf_store_f32(to, 1, value);
  } else if (type == NPK_F16) {
    vf_store_f16(to, 1, value);
  } else if (type == NPK_BF16) {
    vf_store_bf16(to, 1, value);
  } else {  // in steps of 1/8
    vf_store_steps(to, 1, 8 * value + 128, type == NPK_S8 ? -128.0f : 0.0f);
  }
}

const void* sweep_input(const sweep_run* run, npk_type type, size_t count) {
  static struct input {
    char* data;
    size_t filled;
  } inputs[SWEEP_DATA_COUNT][NPK_BOOL + 1];

  if (count > MOST_ELEMENTS) {
    fprintf(stderr, "sweep: %s asks for too long an input, %zu\n", run->ukernel->name, count);
    exit(EXIT_FAILURE);
  }
  struct input* input = &inputs[run->data][type];
  const size_t size = sweep_size_of(type);
  if (!input->data) {
    input->data = allocate(MOST_ELEMENTS * size);  // only the pages in use are ever mapped
  }
  for (; input->filled < count; input->filled++) {
    store(type, input->data + input->filled * size, sample(run->data, input->filled));
  }
  return input->data;
}

void* sweep_output(size_t bytes) {
  static char* pool;
  static size_t capacity;
  static size_t next;

  bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (capacity < sweep_rotation + bytes) {
    free(pool);
    capacity = sweep_rotation + bytes;
    pool = memset(allocate(capacity), 1, capacity);
  }
  char* output = pool + (next < sweep_rotation ? next : 0);
  next = (size_t)(output - pool) + bytes;
  return output;
}

float* sweep_scratch(const sweep_run* run, size_t count) {
  static float* scratch;
  free(scratch);
  scratch = (float*)allocate((count * sizeof(float) / ALIGNMENT + 1) * ALIGNMENT);
  for (size_t i = 0; i < count; i++) {
    scratch[i] = fabsf(sample(run->data, i));
  }
  return scratch;
}
