// Runs the sharded softmax, and checks each rank's part against the unsharded result.
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "sharded_softmax.h"

enum { TOKENS = 4, MAX_VOCABULARY = 1 << 18 };
static const float temperature = 0.5F;

static float logits[TOKENS * MAX_VOCABULARY], probabilities[TOKENS * MAX_VOCABULARY];
static float unsharded[TOKENS * MAX_VOCABULARY];

// Stands for a model's last layer. Token 1 bans the lower words, and so whole shards; token 2 is
// far from zero; token 3 has one likely word, which only the last rank sees.
static float logit(size_t token, size_t word, size_t vocabulary) {
  const uint32_t hash = (uint32_t)((token * vocabulary) + word) * 2654435761U;
  const float noise = (float)(hash >> 16) / 8192;
  if (token == 1 && word < vocabulary * 3 / 4) {
    return -INFINITY;
  }
  if (token == 3 && word == vocabulary - 1) {
    return 20;
  }
  return token == 2 ? noise + 5000 : noise;
}

static void fill_logits(size_t first_word, size_t words, size_t vocabulary) {
  for (size_t i = 0; i < TOKENS * words; i++) {
    logits[i] = logit(i / words, first_word + (i % words), vocabulary);
  }
}

static void check(npk_status status) {
  if (status != NPK_OK) {
    fprintf(stderr, "normpack: %s\n", npk_status_string(status));
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

// The largest relative difference in this rank's part. Only this check sees the whole vocabulary.
static double difference_from_unsharded(size_t first_word, size_t shard, size_t vocabulary) {
  npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
  options.scale = 1 / temperature;
  fill_logits(0, vocabulary, vocabulary);
  check(npk_softmax(NPK_F32, TOKENS, vocabulary, 1, logits, unsharded, &options));

  double largest = 0;
  for (size_t i = 0; i < TOKENS * shard; i++) {
    const double expected = unsharded[(i / shard * vocabulary) + first_word + (i % shard)];
    const double difference = fabs(probabilities[i] - expected) / (expected + FLT_MIN);
    largest = isnan(difference) ? INFINITY : fmax(largest, difference);
  }
  return largest;
}

int main(int argc, char** argv) {
  char* rest = "";
  const size_t vocabulary = argc > 1 ? strtoul(argv[1], &rest, 10) : 128256;
  if (argc > 2 || *rest || vocabulary < 1 || vocabulary > MAX_VOCABULARY) {
    fprintf(stderr, "usage: mpirun %s [vocabulary size, 1 to %d]\n", argv[0], MAX_VOCABULARY);
    return 2;
  }

  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const size_t first_word = vocabulary * rank / ranks;
  const size_t shard = (vocabulary * (rank + 1) / ranks) - first_word;

  npk_softmax_state states[TOKENS];
  fill_logits(first_word, shard, vocabulary);
  check(sharded_softmax(MPI_COMM_WORLD, TOKENS, shard, temperature, logits, probabilities, states));

  double difference = difference_from_unsharded(first_word, shard, vocabulary);
  MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("%zu words on %d ranks: largest relative difference from unsharded %.1e\n", vocabulary,
           ranks, difference);
  }
  MPI_Finalize();
  // The two results' promised errors together, for logits up to 40 below the maximum.
  return difference <= 2.5e-5 ? 0 : 1;
}
