// normpack, opened by path so that two builds can race each other.
#include <dlfcn.h>
#include <normpack/pthreadpool.h>
#include <normpack/ukernels.h>
#include <stdlib.h>

#include "driver.h"

#define FIND(self, function) ((__typeof__(&(function)))dlsym((self)->library, #function))
#define CALL(self, function) ((__typeof__(&(function)))(self)->entry)

typedef struct {
  race_call call;
  const race_problem* problem;
  void* library;
  void* entry;
  npk_threads threads;
  npk_softmax_options softmax;
  npk_attention_options attention;
  npk_lrn_options lrn;
  npk_lrn_params lrn_params;
  npk_softmax_state* states;
  float* rescale;
  void (*ukernel)(void);
} normpack;

static bool run_forward(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  return CALL(self, npk_softmax)(p->type, p->outer, p->axis, p->inner, p->x, p->y,
                                 &self->softmax) == NPK_OK;
}

static bool run_logsumexp(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  return CALL(self, npk_logsumexp)(p->type, p->outer, p->axis, p->inner, p->x, p->y,
                                   &self->softmax) == NPK_OK;
}

static bool run_backward(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  return CALL(self, npk_softmax_backward)(p->type, p->outer, p->axis, p->inner, p->x, p->dy, p->y,
                                          &self->softmax) == NPK_OK;
}

static bool run_attention(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  const npk_attention_shape shape = {1, p->outer / p->queries, p->queries, p->axis};
  return CALL(self, npk_attention_softmax)(p->type, shape, p->x, p->y, &self->attention) == NPK_OK;
}

static void reset_states(const normpack* self) {
  for (size_t q = 0; q < self->problem->outer; q++) {
    self->states[q] = (npk_softmax_state)NPK_SOFTMAX_STATE_INIT;
  }
}

static bool run_step(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  reset_states(self);
  return CALL(self, npk_softmax_step)(p->type, p->outer, p->axis, p->x, p->y, self->states,
                                      self->rescale, &self->attention) == NPK_OK;
}

static bool run_apply(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  return CALL(self, npk_softmax_apply)(p->type, p->outer, p->axis, p->x, p->y, self->states,
                                       &self->attention) == NPK_OK;
}

// Each logit is a state of its own, and a row merges into its logsumexp.
static bool run_merge(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  const float* x = p->x;
  for (size_t row = 0; row < p->outer; row++) {
    npk_softmax_state state = NPK_SOFTMAX_STATE_INIT;
    for (size_t i = 0; i < p->axis; i++) {
      state = CALL(self, npk_softmax_merge)(state, (npk_softmax_state){*x++, 1});
    }
    ((float*)p->y)[row] = state.max + logf(state.sum);
  }
  return true;
}

static bool run_rmax(race_call* call) {
  const normpack* self = (normpack*)call;
  const npk_f32_rmax_fn rmax = (npk_f32_rmax_fn)self->ukernel;
  const size_t rows = self->problem->outer, n = self->problem->axis;
  const float* x = self->problem->x;
  float* y = self->problem->y;
  for (size_t row = 0; row < rows; row++) y[row] = rmax(n, x + row * n);
  return true;
}

static bool run_raddstoreexpminusmax(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  for (size_t row = 0; row < p->outer; row++) {
    ((npk_f32_raddstoreexpminusmax_fn)self->ukernel)(p->axis, (const float*)p->x + row * p->axis,
                                                     self->states[row].max,
                                                     (float*)p->y + row * p->axis);
  }
  return true;
}

static bool run_lrn(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  return CALL(self, npk_lrn)(p->type, p->image, &self->lrn_params, p->x, p->y, &self->lrn) ==
         NPK_OK;
}

static bool run_lrn_backward(race_call* call) {
  const normpack* self = (normpack*)call;
  const race_problem* p = self->problem;
  return CALL(self, npk_lrn_backward)(p->type, p->image, &self->lrn_params, p->x, p->dy, p->y,
                                      &self->lrn) == NPK_OK;
}

static void release(race_call* call) {
  normpack* self = (normpack*)call;
  pthreadpool_destroy(self->threads.pool);
  free(self->lrn.workspace);
  free(self->states);
  free(self->rescale);
  free(self);
}

static void set_options(normpack* self, const race_problem* p) {
  self->softmax = (npk_softmax_options)NPK_SOFTMAX_OPTIONS_INIT;
  self->softmax.scale = p->scale;
  self->softmax.x_strides.outer = p->row_stride;
  if (p->op != RACE_LOGSUMEXP) {
    self->softmax.output_type = p->output_type;
    self->softmax.y_strides.outer = p->row_stride;
  }

  self->attention = (npk_attention_options)NPK_ATTENTION_OPTIONS_INIT;
  self->attention.scale = p->scale;
  self->attention.softcap = p->softcap;
  self->attention.mask = (npk_mask){p->mask, p->mask_type, 0, 0, p->axis};
  self->attention.query_offset = (ptrdiff_t)p->axis - (ptrdiff_t)p->queries;
  self->attention.causal = p->causal;
  self->attention.window = p->window;
  self->attention.output_type = p->output_type;
  self->attention.x_stride = self->attention.y_stride = p->row_stride;

  self->lrn = (npk_lrn_options)NPK_LRN_OPTIONS_INIT;
  if (p->threads > 1) {
    self->threads = npk_pthreadpool_threads(pthreadpool_create(p->threads));
    self->softmax.threads = self->attention.threads = self->lrn.threads = &self->threads;
  }
}

// apply needs the final states.
static bool prepare_states(normpack* self, const race_problem* p) {
  self->states = malloc(p->outer * sizeof(npk_softmax_state));
  self->rescale = malloc(p->outer * sizeof(float));
  if (self->states == NULL || self->rescale == NULL) return false;
  reset_states(self);
  __typeof__(&npk_softmax_step) step = FIND(self, npk_softmax_step);
  return step != NULL && step(p->type, p->outer, p->axis, p->x, NULL, self->states, NULL,
                              &self->attention) == NPK_OK;
}

static bool prepare_rmax(normpack* self, const race_problem* p) {
  (void)p;
  self->ukernel = CALL(self, npk_selected_ukernel)("f32-rmax")->function;
  return true;
}

// The maxima are taken outside the timed region.
static bool prepare_raddstoreexpminusmax(normpack* self, const race_problem* p) {
  self->ukernel = CALL(self, npk_selected_ukernel)("f32-raddstoreexpminusmax")->function;
  return prepare_states(self, p);
}

// Backward needs a filled workspace.
static bool prepare_lrn(normpack* self, const race_problem* p) {
  self->lrn_params = FIND(self, npk_lrn_onednn)(p->region, p->size, p->alpha, p->beta, p->k);
  if (!p->training) return true;
  const size_t floats = FIND(self, npk_lrn_workspace_size)(p->image, &self->lrn_params);
  return posix_memalign((void**)&self->lrn.workspace, 64, floats * sizeof(float)) == 0 &&
         FIND(self, npk_lrn)(p->type, p->image, &self->lrn_params, p->x, p->y, &self->lrn) ==
             NPK_OK;
}

static const struct {
  const char* symbol;
  bool (*run)(race_call* call);
  bool (*prepare)(normpack* self, const race_problem* p);
} operators[] = {
    [RACE_SOFTMAX] = {"npk_softmax", run_forward, NULL},
    [RACE_LOG_SOFTMAX] = {"npk_log_softmax", run_forward, NULL},
    [RACE_LOGSUMEXP] = {"npk_logsumexp", run_logsumexp, NULL},
    [RACE_SOFTMAX_BACKWARD] = {"npk_softmax_backward", run_backward, NULL},
    [RACE_LOG_SOFTMAX_BACKWARD] = {"npk_log_softmax_backward", run_backward, NULL},
    [RACE_ATTENTION] = {"npk_attention_softmax", run_attention, NULL},
    [RACE_STEP] = {"npk_softmax_step", run_step, prepare_states},
    [RACE_APPLY] = {"npk_softmax_apply", run_apply, prepare_states},
    [RACE_MERGE] = {"npk_softmax_merge", run_merge, NULL},
    [RACE_RMAX] = {"npk_selected_ukernel", run_rmax, prepare_rmax},
    [RACE_RADDSTOREEXPMINUSMAX] = {"npk_selected_ukernel", run_raddstoreexpminusmax,
                                   prepare_raddstoreexpminusmax},
    [RACE_LRN] = {"npk_lrn", run_lrn, prepare_lrn},
    [RACE_LRN_BACKWARD] = {"npk_lrn_backward", run_lrn_backward, prepare_lrn},
};

race_call* race_prepare(const race_problem* p) {
  void* library = dlopen(p->library, RTLD_NOW);
  void* entry = library == NULL ? NULL : dlsym(library, operators[p->op].symbol);
  normpack* self = entry == NULL ? NULL : malloc(sizeof(normpack));
  if (self == NULL) return NULL;
  *self = (normpack){.call = {operators[p->op].run, release, NULL},
                     .problem = p,
                     .library = library,
                     .entry = entry};
  set_options(self, p);
  if (operators[p->op].prepare == NULL || operators[p->op].prepare(self, p)) return &self->call;
  release(&self->call);
  return NULL;
}
