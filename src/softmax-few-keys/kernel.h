// The three stages of softmax-rows, with their bits, for rows of up to three vectors. On those its
// kernels spend more on each row than on its keys. Here a vector's worth of rows shares each
// reduction and division.
#pragma once

#include "normpack.h"
#include "softmax-rows/kernel.h"

enum {
  NPK_FEW_KEYS_VECTORS = 3,  // the most in a row
  NPK_FEW_KEYS_PLANE = 768,  // the most floats in one vector of each row
};

typedef struct npk_few_keys {
  size_t rows, keys;
  const npk_mask* mask;  // for its type; NULL for none
  bool rough;            // as NPK_SUM_ROUGH, or else NPK_SUM_EXP
} npk_few_keys;

// The batch's x and y are f32, and y may be x or NULL. A cap of 0 is none. All keys are read and
// written: those out of range get 0, except in a row of NaN.
typedef void npk_softmax_few_keys_kernel(npk_row_batch* batch, const npk_few_keys* rows);
