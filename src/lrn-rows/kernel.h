// One row of results, whose window is a list of rows of terms in scratch memory.
#pragma once

#include <stdbool.h>

#include "lrn/operands.h"

typedef struct npk_lrn_rows {
  size_t at, n;         // the results
  float* const* terms;  // `count` >= 1 rows of n, added in this order
  size_t count;
  // Whether the kernel must first fill terms[0] itself, with the terms from `at + ahead` on.
  bool fills;
  size_t ahead;
  size_t next;  // the next call's `at` less this one's, for prefetching
} npk_lrn_rows;

// Returns whether it marked an element.
typedef bool npk_lrn_rows_kernel(const npk_lrn_operands* operands, const npk_lrn_rows* rows);
