// A driver sets one library up for one problem, so that a C loop can time the call alone.
#pragma once

#include <normpack.h>

// workloads.py lists the same operators in the same order.
typedef enum race_op {
  RACE_SOFTMAX,
  RACE_LOG_SOFTMAX,
  RACE_LOGSUMEXP,
  RACE_SOFTMAX_BACKWARD,
  RACE_LOG_SOFTMAX_BACKWARD,
  RACE_ATTENTION,
  RACE_STEP,
  RACE_APPLY,
  RACE_MERGE,
  RACE_RMAX,
  RACE_RADDSTOREEXPMINUSMAX,
  RACE_LRN,
  RACE_LRN_BACKWARD,
} race_op;

// native.py mirrors this struct.
typedef struct race_problem {
  race_op op;
  npk_type type, output_type;
  const void* x;   // for a softmax's backward pass, its forward result
  const void* dy;  // backward only
  void* y;         // backward writes dx here
  size_t copy_bytes;

  size_t outer, axis, inner, row_stride;
  float scale;

  size_t queries, window;
  bool causal;
  float softcap;
  npk_type mask_type;
  const void* mask;  // [queries, axis]

  npk_image_shape image;
  npk_lrn_region region;
  size_t size;
  float alpha, beta, k;
  bool training;

  size_t threads;
  const char* library;  // the shared library to open, where the driver is not linked to one
  const char* model;    // the problem as an ONNX model
  size_t model_size;
} race_problem;

// The first member of each driver's own state.
typedef struct race_call {
  bool (*run)(struct race_call* call);  // false on failure
  void (*release)(struct race_call* call);
  const char* implementation;  // what the library says it chose, or NULL
} race_call;

// NULL where the library does not do this job. The problem must outlive the call.
race_call* race_prepare(const race_problem* problem);
