// The softmax family down the columns of a tile. Each lane is a column, so no column's result
// depends on its neighbours or on the tile's width.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum npk_op {
  NPK_OP_SOFTMAX,
  NPK_OP_LOG,
  NPK_OP_LOGSUMEXP,  // writes one row
  NPK_OP_BACKWARD,
  NPK_OP_LOG_BACKWARD,
  NPK_OP_COUNT,
} npk_op;

// WHOLE does everything for a short axis. A longer one takes the other three in turn, each over
// any number of tiles, with the totals so far in the tile's arrays. Backward has no MAX.
typedef enum npk_column_stage {
  NPK_STAGE_WHOLE,
  NPK_STAGE_MAX,
  NPK_STAGE_SUM,
  NPK_STAGE_WRITE,
  NPK_STAGE_KEEP,   // for softmax: SUM, which also stores the exponentials in y
  NPK_STAGE_SCALE,  // and then WRITE, from those, with the same bits
  NPK_STAGE_COUNT,
} npk_column_stage;

enum {
  NPK_WHOLE_ROWS = 64,   // the most that WHOLE takes with `kept`
  NPK_COLUMN_STEP = 64,  // the most that a variant keeps of a row
};

typedef struct npk_column_tile {
  size_t rows, width;
  // The rows that MAX, SUM and WRITE take at a time across the whole width. SUM adds them plainly,
  // so its band is at most NPK_RUN_VECTORS, and its bits depend on it.
  size_t band;
  bool as_bands;       // gives backward's WHOLE the bits of SUM; needs band <= rows
  const void *x, *dy;  // for backward, x is the forward result
  size_t x_stride;     // of both, in elements
  void* y;             // may be x, or dy
  size_t y_stride;
  // NPK_WHOLE_ROWS * NPK_COLUMN_STEP floats, or NULL for a tile that is in the cache. With them
  // WHOLE overlaps its stages, and need not work in y, whose rows may evict each other.
  float* kept;
  float scale;  // above 0, except for backward
  // [width] each. max starts at -FLT_MAX and the rest at 0. The total, times the gain, is sum +
  // run; for the two logarithms it leaves out as many maximal terms as ties says, and softmax works
  // in ties.
  float *max, *sum, *run, *ties;
  float* factor;  // [width], for WRITE and SCALE to work in
} npk_column_tile;

typedef void npk_softmax_columns_kernel(const npk_column_tile* tile);
