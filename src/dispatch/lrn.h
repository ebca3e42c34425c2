// The kernels of the LRN family for one instruction set. The variant lists fill the slots.
#pragma once

#include "dispatch/isa.h"
#include "lrn-lanes/kernel.h"
#include "lrn-rows/kernel.h"
#include "lrn-terms/kernel.h"
#include "lrn-window/kernel.h"
#include "normpack.h"

enum { NPK_LRN_TYPES = NPK_BF16 + 1 };

typedef NPK_SLOT(npk_lrn_terms_kernel) npk_lrn_terms_slot;
typedef NPK_SLOT(npk_lrn_rows_kernel) npk_lrn_rows_slot;
typedef NPK_SLOT(npk_lrn_lanes_kernel) npk_lrn_lanes_slot;

typedef struct npk_lrn_kernels {
  const char* names;  // each ends in a NUL, and an empty one ends the list
  size_t lanes;
  npk_lrn_terms_slot terms[NPK_LRN_TYPES][2];  // forward, backward
  NPK_SLOT(npk_lrn_window_kernel) window;
  npk_lrn_rows_slot rows[NPK_LRN_TYPES][NPK_LRN_STEP_COUNT];
  // [type][backward][pairs][reach]. Reach 0 takes any window; most others are NULL.
  npk_lrn_lanes_slot slides[NPK_LRN_TYPES][2][2][NPK_LRN_LANES_REACH + 1];
  npk_lrn_lanes_slot fused;  // NULL where it is no faster than its two halves
} npk_lrn_kernels;

extern const npk_lrn_kernels* const npk_lrn_tables[NPK_ISA_COUNT];
