// The sweep times every variant in the registry. A file in kinds/ says how to call one kind.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "normpack.h"
#include "normpack/ukernels.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum sweep_data {
  SWEEP_LOGITS,  // normal, with deviation 4
  SWEEP_WIDE,    // uniform on [-1000, 1000]
  SWEEP_DATA_COUNT,
} sweep_data;

enum { SWEEP_ABOVE_LOGITS = 20 };  // stands for a row's maximum

// One benchmark: <variant>/<logits or wide>/<size>.
typedef struct sweep_run {
  const npk_ukernel* ukernel;
  sweep_data data;
  size_t size;  // about how many elements a call should take
  void* state;  // the driver's
} sweep_run;

enum { SWEEP_MOST_SIZES = 12 };

typedef struct sweep_kind {
  const char* name;  // as in the registry
  void (*time)(const sweep_run* run);
  size_t sizes[SWEEP_MOST_SIZES];
  bool wide;  // also on SWEEP_WIDE
} sweep_kind;

// SWEEP_KIND(time_it, .name = "f32-rmax", .sizes = {100, 10000}) adds a kind to the sweep.
#define SWEEP_KIND(function, ...)                                   \
  __attribute__((constructor)) static void add_##function(void) {   \
    static const sweep_kind kind = {.time = function, __VA_ARGS__}; \
    sweep_add_kind(&kind);                                          \
  }
void sweep_add_kind(const sweep_kind* kind);

// The timed region is `while (sweep_next(run)) { call }`. Then report what one call did.
bool sweep_next(const sweep_run* run);
void sweep_report(const sweep_run* run, size_t elements, size_t bytes_read_and_written);

// The first `count` elements of the run's data, aligned to 64 bytes. For several inputs, split one.
const void* sweep_input(const sweep_run* run, npk_type type, size_t count);
// Room for one call's output, aligned to 64 bytes. Ask once before the timed region, which maps the
// memory, and then for each call: it rotates through more memory than the last cache holds.
void* sweep_output(size_t bytes);
// Writable floats, aligned to 64 bytes, that start as the data's magnitudes. Once for each run.
float* sweep_scratch(const sweep_run* run, size_t count);

// The type that a parameter of the variant's template ends in, as "mask_f16" does, or NPK_F32.
npk_type sweep_type(const sweep_run* run, const char* parameter);
size_t sweep_size_of(npk_type type);
// The value of a parameter that is a number, or 0; and whether the variant has "key=value".
size_t sweep_number(const sweep_run* run, const char* parameter);
bool sweep_is(const sweep_run* run, const char* parameter, const char* value);

#ifdef __cplusplus
}
#endif
