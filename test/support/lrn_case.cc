#include "support/lrn_case.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "support/text.h"
#include "support/types.h"

namespace npk_test {
namespace {

std::vector<double> decoded(npk_type type, const Bits& bits) {
  std::vector<double> values;
  values.reserve(bits.size());
  for (const uint32_t element : bits) values.push_back(decode(type, element));
  return values;
}

Bits normal_tensor(npk_type type, npk_image_shape shape, Random& random) {
  Bits bits(stored_elements(shape), encode(type, NAN));
  for (size_t plane = 0; plane < shape.n * shape.c; plane++) {
    for (size_t i = 0; i < shape.h * shape.w; i++) {
      bits[index_of(shape, plane / shape.c, plane % shape.c, 0, i)] =
          encode(type, random.normal(4));
    }
  }
  return bits;
}

// Any one dimension may get most of the elements.
npk_image_shape random_shape(size_t elements, Random& random) {
  npk_image_shape shape = {1, 1, 1, 1, random.pick(kLayouts)};
  size_t* const lengths[] = {&shape.c, &shape.h, &shape.w};
  const size_t first = random.below(3);
  const auto room = [&] { return std::max<size_t>(elements / stored_elements(shape), 1); };
  for (size_t i = 0; i < 3; i++) *lengths[(first + i) % 3] = random_length(room(), random);
  shape.n = random.between(1, std::min<size_t>(room(), 5));
  return shape;
}

npk_lrn_params random_params(Random& random) {
  npk_lrn_params params = {random.pick(kRegions), 2, 2, 0, 0, 0};
  const size_t limit = params.region == NPK_LRN_ACROSS_CHANNELS ? 255 : 32;
  if (!random.one_in(4)) {
    const size_t width = random.between(1, random.pick<size_t>({3, 9, 9, 20, limit}));
    params.before = random.one_in(2) ? width / 2 : random.below(width);
    params.after = width - 1 - params.before;
  }
  params.coefficient = random.pick<float>({1, 0.3f, 0.3f, 2e-5f, 700, 0});
  params.beta = random.pick<float>({0.75f, 0.75f, 0.5f, 1, 0.6f, 2.5f, -0.3f, 0});
  params.k = random.pick<float>({1, 1, 2, 1e-3f, 0});
  for (float* value : {&params.coefficient, &params.beta, &params.k}) {
    if (random.one_in(16))
      *value = random.pick<float>({-1, -2, -0.75f, 30, 1e-30f, 1e30f, FLT_MAX});
  }
  return params;
}

}  // namespace

LrnCase::LrnCase(Pass pass, npk_type type, npk_image_shape shape, npk_lrn_params params,
                 Random& random)
    : pass(pass),
      type(type),
      shape(shape),
      params(params),
      x(normal_tensor(type, shape, random)),
      dy(pass == Pass::kBackward ? normal_tensor(type, shape, random) : Bits()) {}

LrnCase LrnCase::draw(size_t elements, Random& random) {
  const Pass pass = random.pick(kPasses);
  const npk_type type = random.one_in(2) ? NPK_F32 : random.pick(kFloatTypes);
  const npk_lrn_params params = random_params(random);
  const size_t width = params.before + 1 + params.after;
  const size_t cells = params.region == NPK_LRN_ACROSS_CHANNELS ? width : width * width;
  const npk_image_shape shape = random_shape(elements / (1 + cells / 64), random);
  LrnCase drawn(pass, type, shape, params, random);
  drawn.conditions = Conditions::draw(random);

  const double scale = random.one_in(3) ? std::exp2(random.uniform(-70, 66)) : 1;
  const bool rectified = random.one_in(4);
  const size_t rarity = random.pick<size_t>({0, 0, 0, 50, 1});
  for (uint32_t& bits : drawn.x) {
    const double value = decode(type, bits) * scale;
    bits = encode(type, rectified && value < 0 ? 0 : value);
    if (rarity != 0 && random.one_in(rarity)) bits = random_bits(type, random);
  }
  return drawn;
}

void LrnCase::set_x(size_t i, double value) { x[i] = encode(type, value); }

std::string LrnCase::describe() const {
  const char* const passes[] = {"inference", "training", "backward"};
  const char* const layouts[] = {"nchw", "nhwc", "nchw8c", "nchw16c"};
  return text("lrn %s %s %s %zux%zux%zux%zu %s before=%zu after=%zu coefficient=%g beta=%g k=%g ",
              passes[static_cast<size_t>(pass)], name_of(type), layouts[shape.layout], shape.n,
              shape.c, shape.h, shape.w,
              params.region == NPK_LRN_ACROSS_CHANNELS ? "across" : "within", params.before,
              params.after, params.coefficient, params.beta, params.k) +
         conditions.describe();
}

Outcome LrnCase::run() const {
  const bool backward = pass == Pass::kBackward;
  const bool in_place = conditions.in_place && params.region == NPK_LRN_ACROSS_CHANNELS;
  const Layout flat = {1, 1, x.size(), {0, 0}};
  StridedTensor input(type, flat, conditions);
  StridedTensor gradient(type, flat, conditions);
  StridedTensor separate(type, flat, conditions);
  const StridedTensor& replaced = backward ? gradient : input;
  const StridedTensor& output = in_place ? replaced : separate;
  const Guarded<float> workspace(npk_lrn_workspace_size(shape, &params), conditions.edge,
                                 conditions.gap);
  input.write(x);
  if (backward) gradient.write(dy);

  const std::string error = conditions.run([&](const npk_threads* threads) {
    npk_lrn_options options = NPK_LRN_OPTIONS_INIT;
    options.threads = threads;
    options.workspace = pass == Pass::kInference ? nullptr : workspace.data();
    void* y = (backward ? separate : output).data();
    const npk_status status = npk_lrn(type, shape, &params, input.data(), y, &options);
    if (!backward || status != NPK_OK) return status;
    return npk_lrn_backward(type, shape, &params, input.data(), gradient.data(), output.data(),
                            &options);
  });
  const bool x_changed = &output != &input && input.read() != x;
  const bool dy_changed = backward && !in_place && gradient.read() != dy;
  return {x_changed || dy_changed ? "an input has changed" : error, output.read()};
}

std::string LrnCase::judge(const Bits& output) const {
  const std::vector<double> values = decoded(type, x);
  const std::vector<LrnResult> expected =
      pass == Pass::kBackward ? lrn_backward_reference(shape, params, values, decoded(type, dy))
                              : lrn_reference(shape, params, values);
  for (size_t i = 0; i < expected.size(); i++) {
    const double stored = decode(type, output[i]);
    if (!expected[i].admits(type, stored)) {
      return text("element %zu, with x = %.9g, is %.9g and not %.9g +- %.3g", i, values[i], stored,
                  expected[i].value, expected[i].error);
    }
  }
  return "";
}

std::string LrnCase::check() const {
  const Outcome outcome = run();
  const std::string error = outcome.error.empty() ? judge(outcome.bits) : outcome.error;
  return error.empty() ? "" : describe() + ": " + error;
}

std::string check_random_lrn(Random& random) { return LrnCase::draw(8000, random).check(); }

}  // namespace npk_test
