// Causal attention, softmax(Q K^T / sqrt(d)) V, one tile of scores at a time as flash attention
// does it. The program compares that with the whole score matrix, and fails if they differ.
#include <math.h>
#include <normpack.h>
#include <stdio.h>
#include <stdlib.h>

// The last 100 tokens of 300 attend to all before them. Tiles need not divide either count.
enum { QUERIES = 100, KEYS = 300, DEPTH = 32, TILE_QUERIES = 32, TILE_KEYS = 64 };

typedef float vector[DEPTH];

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static void require(npk_status status) {
  if (status != NPK_OK) {
    fprintf(stderr, "normpack: %s\n", npk_status_string(status));
    exit(EXIT_FAILURE);
  }
}

// A runtime would call its matrix multiplication for these two.
static void compute_scores(size_t queries, size_t keys, vector* q, vector* k, float* scores) {
  for (size_t i = 0; i < queries * keys; i++) {
    scores[i] = 0;
    for (size_t d = 0; d < DEPTH; d++) {
      scores[i] += q[i / keys][d] * k[i % keys][d];
    }
  }
}

static void add_values(size_t queries, size_t keys, const float* weights, vector* v, vector* out) {
  for (size_t i = 0; i < queries * keys; i++) {
    for (size_t d = 0; d < DEPTH; d++) {
      out[i / keys][d] += weights[i] * v[i % keys][d];
    }
  }
}

static void scale_vector(vector values, float factor) {
  for (size_t d = 0; d < DEPTH; d++) {
    values[d] *= factor;
  }
}

// Positions count from the first key that the call is given.
static npk_attention_options causal_options(size_t first_query, size_t first_key) {
  npk_attention_options options = NPK_ATTENTION_OPTIONS_INIT;
  options.scale = 1 / sqrtf(DEPTH);
  options.causal = true;
  options.query_offset = (ptrdiff_t)(KEYS - QUERIES + first_query) - (ptrdiff_t)first_key;
  return options;
}

// Both forms add to an `out` that starts as zeros.
static void attend_whole(vector* q, vector* k, vector* v, vector* out) {
  static float scores[QUERIES * KEYS];
  const npk_attention_shape shape = {1, 1, QUERIES, KEYS};
  const npk_attention_options options = causal_options(0, 0);
  compute_scores(QUERIES, KEYS, q, k, scores);
  require(npk_attention_softmax(NPK_F32, shape, scores, scores, &options));
  add_values(QUERIES, KEYS, scores, v, out);
}

static void attend_tiled(vector* q, vector* k, vector* v, vector* out) {
  for (size_t query = 0; query < QUERIES; query += TILE_QUERIES) {
    const size_t queries = smaller(TILE_QUERIES, QUERIES - query);
    npk_softmax_state states[TILE_QUERIES];
    for (size_t i = 0; i < queries; i++) {
      states[i] = (npk_softmax_state)NPK_SOFTMAX_STATE_INIT;
    }

    const size_t visible_keys = KEYS - QUERIES + query + queries;
    for (size_t key = 0; key < visible_keys; key += TILE_KEYS) {
      const size_t keys = smaller(TILE_KEYS, visible_keys - key);
      const npk_attention_options options = causal_options(query, key);
      float tile[TILE_QUERIES * TILE_KEYS];
      float rescale[TILE_QUERIES];
      compute_scores(queries, keys, q + query, k + key, tile);
      require(npk_softmax_step(NPK_F32, queries, keys, tile, tile, states, rescale, &options));
      // The earlier tiles' weights were relative to the earlier maximum.
      for (size_t i = 0; i < queries; i++) {
        scale_vector(out[query + i], rescale[i]);
      }
      add_values(queries, keys, tile, v + key, out + query);
    }

    for (size_t i = 0; i < queries; i++) {
      scale_vector(out[query + i], 1 / states[i].sum);
    }
  }
}

static void fill(size_t count, vector* vectors, float frequency) {
  for (size_t i = 0; i < count * DEPTH; i++) {
    vectors[i / DEPTH][i % DEPTH] = 2 * sinf(frequency * (float)(i * i % 10007));
  }
}

int main(void) {
  static vector q[QUERIES], k[KEYS], v[KEYS], whole[QUERIES], tiled[QUERIES];
  fill(QUERIES, q, 1.1F);
  fill(KEYS, k, 1.7F);
  fill(KEYS, v, 2.3F);
  attend_whole(q, k, v, whole);
  attend_tiled(q, k, v, tiled);

  float worst = 0;
  for (size_t i = 0; i < (size_t)QUERIES * DEPTH; i++) {
    const float difference = fabsf(tiled[i / DEPTH][i % DEPTH] - whole[i / DEPTH][i % DEPTH]);
    worst = difference > worst || isnan(difference) ? difference : worst;
  }
  printf("Tiled and whole attention on %s differ by at most %.2g\n", npk_isa(), worst);
  return worst < 1e-5F ? EXIT_SUCCESS : EXIT_FAILURE;
}
