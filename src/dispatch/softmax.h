// The kernels of the softmax family for one instruction set. The variant lists fill the slots.
#pragma once

#include "convert/kernel.h"
#include "dispatch/isa.h"
#include "f32-map/kernel.h"
#include "normpack.h"
#include "softmax-backward-rows/kernel.h"
#include "softmax-columns/kernel.h"
#include "softmax-compact-row/kernel.h"
#include "softmax-few-keys/kernel.h"
#include "softmax-few-rows/kernel.h"
#include "softmax-lone-row/kernel.h"
#include "softmax-packed-rows/kernel.h"
#include "softmax-rows/kernel.h"
#include "softmax-short-rows/kernel.h"
#include "transpose/kernel.h"

enum { NPK_FLOAT_TYPES = NPK_BF16 + 1, NPK_NUMBER_TYPES = NPK_U8 + 1 };

typedef NPK_SLOT(npk_softmax_rows_kernel) npk_softmax_rows_slot;

typedef struct npk_softmax_kernels {
  const char* names;  // each ends in a NUL, and an empty one ends the list
  size_t lanes;
  // Every stage is there alone; a combination is NULL unless it has a fused kernel.
  npk_softmax_rows_slot rows[NPK_READ_COUNT][NPK_SUM_COUNT][NPK_WRITE_COUNT];
  npk_softmax_rows_slot ragged_rows;  // MAX, EXP and F32 on rows of any lengths; or NULL
  NPK_SLOT(npk_softmax_few_keys_kernel) few_keys;  // or NULL
  NPK_SLOT(npk_softmax_compact_row_kernel) compact_row[NPK_NUMBER_TYPES][NPK_COMPACT_STAGE_COUNT];
  // A first index of 1 is for log-softmax.
  NPK_SLOT(npk_softmax_few_rows_kernel) few_rows[2][NPK_NUMBER_TYPES];  // NULL for some types
  NPK_SLOT(npk_softmax_lone_row_kernel) lone_row[2];
  NPK_SLOT(npk_softmax_short_rows_kernel) short_rows[2][NPK_SHORT_ROW_VECTORS];    // or NULL
  NPK_SLOT(npk_softmax_packed_rows_kernel) packed_rows[2][NPK_PACKED_LENGTH + 1];  // or NULL
  NPK_SLOT(npk_softmax_backward_rows_kernel)
  backward_rows[2][NPK_FLOAT_TYPES][NPK_BACKWARD_STAGE_COUNT];
  // Types other than f32 may be NULL.
  NPK_SLOT(npk_softmax_columns_kernel) columns[NPK_FLOAT_TYPES][NPK_OP_COUNT][NPK_STAGE_COUNT];
  // From a type to a type, one of which is f32.
  NPK_SLOT(npk_convert_kernel) convert[NPK_NUMBER_TYPES][NPK_NUMBER_TYPES];
  NPK_SLOT(npk_transpose_kernel) transpose;
  NPK_SLOT(npk_f32_map_kernel) exp;
} npk_softmax_kernels;

extern const npk_softmax_kernels* const npk_softmax_tables[NPK_ISA_COUNT];
