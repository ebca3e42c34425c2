// Window sums over terms in scratch memory, which hold any number of lines end to end. Masks stop
// a window at the ends of its line, so lines shorter than a vector fill the lanes as long ones do.
#pragma once

#include "lrn/operands.h"

typedef struct npk_lrn_window {
  ptrdiff_t first, last;  // its taps, relative to the element
  size_t stride;          // between taps
  size_t line;            // the elements of one line
} npk_lrn_window;

// Bounds n and the distance to any tap.
enum { NPK_LRN_WINDOW_SPAN = 1 << 13 };

// sums[i] = start[i] + the terms[i + j * stride] of i's line, for i < n and first <= j <= last.
// terms[0] stands `position` elements into its line. A tap outside the line must be readable, but
// may hold anything. start may be sums, or NULL for -0, which changes no term's bits.
typedef void npk_lrn_window_kernel(const npk_lrn_window* window, size_t position, size_t n,
                                   const float* terms, const float* start, float* sums);
