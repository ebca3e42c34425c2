// ONNX Runtime on a one-node model, with its input and output bound to the problem's buffers.
#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <stdlib.h>

#include "driver.h"

typedef struct {
  race_call call;
  OrtSessionOptions* options;
  OrtSession* session;
  OrtRunOptions* run_options;
  OrtMemoryInfo* memory;
  OrtIoBinding* binding;
  OrtValue *x, *y;
} onnxruntime;

static const struct {
  ONNXTensorElementDataType onnx;
  size_t size;
} element_types[] = {[NPK_F32] = {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, 4},
                     [NPK_F16] = {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, 2},
                     [NPK_BF16] = {ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16, 2},
                     [NPK_S8] = {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8, 1},
                     [NPK_U8] = {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, 1}};

static const OrtApi* ort;
static OrtEnv* environment;

static bool ok(OrtStatus* status) {
  if (status == NULL) return true;
  ort->ReleaseStatus(status);
  return false;
}

static bool run(race_call* call) {
  const onnxruntime* self = (onnxruntime*)call;
  return ok(ort->RunWithBinding(self->session, self->run_options, self->binding));
}

static void release(race_call* call) {
  onnxruntime* self = (onnxruntime*)call;
  ort->ReleaseIoBinding(self->binding);
  ort->ReleaseValue(self->x);
  ort->ReleaseValue(self->y);
  ort->ReleaseMemoryInfo(self->memory);
  ort->ReleaseRunOptions(self->run_options);
  ort->ReleaseSession(self->session);
  ort->ReleaseSessionOptions(self->options);
  free(self);
}

static bool start(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == NULL) return false;
  __typeof__(&OrtGetApiBase) get_api_base = dlsym(library, "OrtGetApiBase");
  ort = get_api_base()->GetApi(ORT_API_VERSION);
  return ort != NULL && ok(ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "race", &environment)) &&
         ok(ort->DisableTelemetryEvents(environment));
}

// The shapes are those that onnx_model.py declares.
static bool wrap(const onnxruntime* self, const race_problem* p, size_t axis, const void* data,
                 OrtValue** value) {
  const npk_image_shape s = p->image;
  const int64_t image[] = {(int64_t)s.n, (int64_t)s.c, (int64_t)s.h, (int64_t)s.w};
  const int64_t rows[] = {(int64_t)p->outer, (int64_t)axis, (int64_t)p->inner};
  const bool lrn = p->op == RACE_LRN;
  const size_t count = lrn ? s.n * s.c * s.h * s.w : p->outer * axis * p->inner;
  const size_t row_rank = p->inner == 1 ? 2 : 3;
  return ok(ort->CreateTensorWithDataAsOrtValue(
      self->memory, (void*)data, count * element_types[p->type].size, lrn ? image : rows,
      lrn ? 4 : row_rank, element_types[p->type].onnx, value));
}

static bool create(onnxruntime* self, const race_problem* p) {
  return ok(ort->CreateSessionOptions(&self->options)) &&
         ok(ort->SetIntraOpNumThreads(self->options, 1)) &&
         ok(ort->CreateSessionFromArray(environment, p->model, p->model_size, self->options,
                                        &self->session)) &&
         ok(ort->CreateRunOptions(&self->run_options)) &&
         ok(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &self->memory)) &&
         wrap(self, p, p->axis, p->x, &self->x) &&
         wrap(self, p, p->op == RACE_LOGSUMEXP || p->op == RACE_RMAX ? 1 : p->axis, p->y,
              &self->y) &&
         ok(ort->CreateIoBinding(self->session, &self->binding)) &&
         ok(ort->BindInput(self->binding, "x", self->x)) &&
         ok(ort->BindOutput(self->binding, "y", self->y));
}

race_call* race_prepare(const race_problem* problem) {
  if (environment == NULL && !start(problem->library)) return NULL;
  onnxruntime* self = malloc(sizeof(onnxruntime));
  if (self == NULL) return NULL;
  *self = (onnxruntime){.call = {run, release, NULL}};
  if (create(self, problem)) return &self->call;
  release(&self->call);
  return NULL;
}
