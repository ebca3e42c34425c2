// An ONNX Runtime custom-operator library: Softmax, LogSoftmax and LRN in the domain "normpack",
// for float, float16 and bfloat16. redirect.py points a model's nodes at it.
#define ORT_API_MANUAL_INIT  // the runtime that loads this library hands over its API
#include <normpack.h>
#include <onnxruntime_cxx_api.h>

#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using Shape = std::vector<int64_t>;

size_t product(const Shape& shape, size_t first, size_t end) {
  return std::accumulate(shape.data() + first, shape.data() + end, size_t{1}, std::multiplies<>());
}

// No exception may cross the C interface.
template <typename Body>
OrtStatusPtr status_of(Body body) {
  try {
    body();
    return nullptr;
  } catch (const std::exception& error) {
    return Ort::GetApi().CreateStatus(ORT_INVALID_ARGUMENT, error.what());
  }
}

// The session's own pool. The API does not tell its size, so work is cut for the whole machine;
// normpack's results do not depend on that.
npk_threads session_threads(OrtKernelContext* context) {
  static const size_t count = std::thread::hardware_concurrency();
  const auto parallel_for = [](void* pool, void (*task)(void*, size_t), void* arg, size_t tasks) {
    const Ort::Status failure(Ort::GetApi().KernelContext_ParallelFor(
        static_cast<OrtKernelContext*>(pool), task, tasks, 0, arg));
    for (size_t i = 0; !failure.IsOK() && i < tasks; i++) {  // a minimal runtime lends no pool
      task(arg, i);
    }
  };
  return {parallel_for, context, count};
}

// Before opset 13, ONNX normalizes over all the dimensions from `axis` on: `flatten` says so.
template <auto call>
class Softmax {
 public:
  explicit Softmax(Ort::ConstKernelInfo info)
      : axis_(info.GetAttribute<int64_t>("axis")),
        flatten_(info.GetAttribute<int64_t>("flatten") != 0) {}

  npk_status run(npk_type type, const Shape& shape, const void* x, void* y,
                 const npk_threads& threads) const {
    const auto rank = static_cast<int64_t>(shape.size());
    if (axis_ < -rank || axis_ >= rank) {
      throw std::invalid_argument("axis " + std::to_string(axis_) + " is out of range for rank " +
                                  std::to_string(rank));
    }
    const size_t first = axis_ < 0 ? axis_ + rank : axis_;
    const size_t end = flatten_ ? shape.size() : first + 1;
    npk_softmax_options options = NPK_SOFTMAX_OPTIONS_INIT;
    options.threads = &threads;
    return call(type, product(shape, 0, first), product(shape, first, end),
                product(shape, end, shape.size()), x, y, &options);
  }

 private:
  int64_t axis_;
  bool flatten_;
};

class Lrn {
 public:
  explicit Lrn(Ort::ConstKernelInfo info)
      : params_(npk_lrn_onnx(info.GetAttribute<int64_t>("size"), info.GetAttribute<float>("alpha"),
                             info.GetAttribute<float>("beta"), info.GetAttribute<float>("bias"))) {}

  npk_status run(npk_type type, const Shape& shape, const void* x, void* y,
                 const npk_threads& threads) const {
    if (shape.size() < 2) {
      throw std::invalid_argument("LRN needs a batch and a channel dimension");
    }
    const npk_image_shape image = {product(shape, 0, 1), product(shape, 1, 2), 1,
                                   product(shape, 2, shape.size()), NPK_NCHW};
    npk_lrn_options options = NPK_LRN_OPTIONS_INIT;
    options.threads = &threads;
    return npk_lrn(type, image, &params_, x, y, &options);
  }

 private:
  npk_lrn_params params_;
};

// What the three share: one input, and one output of its shape and type.
template <typename Normalization>
struct Kernel {
  Normalization normalization;
  npk_type type;

  OrtStatusPtr ComputeV2(OrtKernelContext* raw_context) const {
    return status_of([&] {
      const Ort::KernelContext context(raw_context);
      const Ort::ConstValue x = context.GetInput(0);
      const Shape shape = x.GetTensorTypeAndShapeInfo().GetShape();
      void* y = context.GetOutput(0, shape).GetTensorMutableRawData();
      const npk_status status =
          normalization.run(type, shape, x.GetTensorRawData(), y, session_threads(raw_context));
      if (status != NPK_OK) {
        throw std::invalid_argument(std::string("normpack: ") + npk_status_string(status));
      }
    });
  }
};

template <typename Normalization>
class Operator : public Ort::CustomOpBase<Operator<Normalization>, Kernel<Normalization>, true> {
 public:
  Operator(const char* name, ONNXTensorElementDataType onnx_type, npk_type type)
      : name_(name), onnx_type_(onnx_type), type_(type) {}

  const char* GetName() const { return name_; }
  size_t GetInputTypeCount() const { return 1; }
  size_t GetOutputTypeCount() const { return 1; }
  ONNXTensorElementDataType GetInputType(size_t /*index*/) const { return onnx_type_; }
  ONNXTensorElementDataType GetOutputType(size_t /*index*/) const { return onnx_type_; }

  OrtStatusPtr CreateKernelV2(const OrtApi& /*api*/, const OrtKernelInfo* info,
                              void** kernel) const {
    return status_of([&] {
      *kernel = new Kernel<Normalization>{Normalization(Ort::ConstKernelInfo(info)), type_};
    });
  }

 private:
  const char* name_;
  ONNXTensorElementDataType onnx_type_;
  npk_type type_;
};

template <ONNXTensorElementDataType onnx_type, npk_type type>
void add_operators(Ort::CustomOpDomain& domain) {
  static const Operator<Softmax<npk_softmax>> softmax("Softmax", onnx_type, type);
  static const Operator<Softmax<npk_log_softmax>> log_softmax("LogSoftmax", onnx_type, type);
  static const Operator<Lrn> lrn("LRN", onnx_type, type);
  domain.Add(&softmax);
  domain.Add(&log_softmax);
  domain.Add(&lrn);
}

OrtCustomOpDomain* create_domain() {
  Ort::CustomOpDomain domain("normpack");
  add_operators<ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, NPK_F32>(domain);
  add_operators<ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, NPK_F16>(domain);
  add_operators<ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16, NPK_BF16>(domain);
  return domain.release();
}

}  // namespace

extern "C" __attribute__((visibility("default"))) OrtStatus* RegisterCustomOps(
    OrtSessionOptions* options, const OrtApiBase* base) {
  const OrtApi* api = base->GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    return base->GetApi(1)->CreateStatus(
        ORT_FAIL, "normpack's operators were built with the headers of a newer ONNX Runtime");
  }
  Ort::InitApi(api);
  return status_of([&] {
    static OrtCustomOpDomain* const domain = create_domain();  // must outlive every session
    Ort::UnownedSessionOptions(options).Add(domain);
  });
}
