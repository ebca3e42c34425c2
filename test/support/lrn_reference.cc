#include "support/lrn_reference.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "support/types.h"

namespace npk_test {
namespace {

constexpr double kAllowance = 1e-36;
constexpr double kUnbounded = INFINITY;

size_t block_of(npk_image_shape shape) {
  const size_t blocks[] = {1, shape.c, 8, 16};
  return std::max<size_t>(blocks[shape.layout], 1);
}

// Calls visit(i, window) for each element but the padding, with the indices in its window.
template <typename Visit>
void for_each_window(npk_image_shape shape, const npk_lrn_params& params, Visit visit) {
  const bool across = params.region == NPK_LRN_ACROSS_CHANNELS;
  const auto first = [&](size_t i, bool spans) {
    return spans ? i - std::min(i, params.before) : i;
  };
  const auto end = [&](size_t i, size_t length, bool spans) {
    return std::min(i + 1 + (spans ? params.after : 0), length);
  };
  std::vector<size_t> index;  // in the order of NCHW
  for (size_t i = 0; i < shape.n * shape.c * shape.h * shape.w; i++) {
    const size_t row = i / shape.w;
    const size_t plane = row / shape.h;
    index.push_back(index_of(shape, plane / shape.c, plane % shape.c, row % shape.h, i % shape.w));
  }
  std::vector<size_t> window;
  for (size_t i = 0; i < index.size(); i++) {
    const size_t w = i % shape.w;
    const size_t h = i / shape.w % shape.h;
    const size_t plane = i / shape.w / shape.h;
    const size_t c = plane % shape.c;
    window.clear();
    for (size_t cc = first(c, across); cc < end(c, shape.c, across); cc++) {
      for (size_t hh = first(h, !across); hh < end(h, shape.h, !across); hh++) {
        for (size_t ww = first(w, !across); ww < end(w, shape.w, !across); ww++) {
          window.push_back(index[((plane - c + cc) * shape.h + hh) * shape.w + ww]);
        }
      }
    }
    visit(index[i], window);
  }
}

bool is_subnormal(double a) { return a != 0 && std::abs(a) < FLT_MIN; }

struct Power {
  double d = 0, value = 0;
  double relative_error = 0;
};

// D^-beta. An intermediate that is sure to overflow f32 is infinite, as the formula has it there.
Power power_of(const npk_lrn_params& params, const std::vector<double>& x,
               const std::vector<size_t>& window) {
  bool in_doubt = false;
  const auto saturate = [&](double a) {
    in_doubt |= std::abs(std::abs(a) / FLT_MAX - 1) < 1e-3;
    return std::abs(a) > FLT_MAX ? a * INFINITY : a;
  };
  double sum = 0;
  double flushed = 0;  // what D may lose to subnormal intermediates
  for (const size_t j : window) {
    sum += x[j] * x[j];
    if (is_subnormal(x[j] * x[j])) flushed += std::abs(params.coefficient) * FLT_MIN;
  }
  const double product = params.coefficient * saturate(sum);
  const double d = saturate(params.k + saturate(product));
  if (is_subnormal(product) || is_subnormal(d) || is_subnormal(params.k)) flushed += FLT_MIN;
  in_doubt |= is_subnormal(params.coefficient) || is_subnormal(params.beta);
  in_doubt |= params.k * product < 0 && std::isinf(d) && std::isfinite(product);  // only if fused
  const double value = saturate(std::pow(d, -params.beta));

  const size_t width = params.before + 1 + params.after;
  const auto taps =
      static_cast<double>(params.region == NPK_LRN_WITHIN_CHANNEL ? 2 * width : width);
  const double rounding = 0x1p-24 * (taps + 2);
  const double cancelled = params.k * product < 0 ? 2 * std::abs(params.k) * rounding : 0;
  const double shift = flushed + cancelled == 0 ? 0 : (flushed + cancelled) / std::abs(d);
  const double log = d != 0 && std::isfinite(d) ? std::abs(std::log(std::abs(d))) : 0;
  const double error = 2e-6 + std::abs(params.beta) * (rounding + 0x1p-22 * log + 2 * shift);
  in_doubt |= shift > 0.01 || !(error < 1e-3);
  return {d, value, in_doubt ? kUnbounded : error};
}

// Whether f32 has room for an intermediate of the gradient.
bool in_range(double a) { return a == 0 || (std::abs(a) > 2 * FLT_MIN && std::abs(a) < 1e35); }

}  // namespace

size_t stored_channels(npk_image_shape shape) {
  return (shape.c + block_of(shape) - 1) / block_of(shape) * block_of(shape);
}

size_t stored_elements(npk_image_shape shape) {
  return shape.n * stored_channels(shape) * shape.h * shape.w;
}

size_t index_of(npk_image_shape shape, size_t n, size_t c, size_t h, size_t w) {
  const size_t block = block_of(shape);
  const size_t plane = (n * stored_channels(shape) + c) / block;
  return ((plane * shape.h + h) * shape.w + w) * block + c % block;
}

bool LrnResult::admits(npk_type type, double stored) const {
  if (error == kUnbounded) return true;
  if (std::isnan(value)) return std::isnan(stored);
  if (std::isinf(value) || error == 0) return stored == value;
  const double allowed = error + (type == NPK_F32 ? 0 : ulp(type, value));
  if (std::isinf(stored)) return round_to(type, value + std::copysign(allowed, stored)) == stored;
  return std::abs(stored - value) <= allowed;
}

std::vector<LrnResult> lrn_reference(npk_image_shape shape, const npk_lrn_params& params,
                                     const std::vector<double>& x) {
  std::vector<LrnResult> y(x.size());
  for_each_window(shape, params, [&](size_t i, const std::vector<size_t>& window) {
    const Power power = power_of(params, x, window);
    const double value = x[i] * power.value;
    // A subnormal factor may count as zero.
    const bool may_vanish = is_subnormal(x[i]) || is_subnormal(power.value);
    if (power.relative_error == kUnbounded || (may_vanish && !std::isfinite(value))) {
      y[i] = {value, kUnbounded};
    } else if (std::isfinite(value)) {
      const double relative_error = power.relative_error + (may_vanish ? 1 : 0);
      y[i] = {value, std::abs(value) * relative_error + kAllowance};
    } else {
      y[i] = {value, 0};
    }
  });
  return y;
}

// Each y[j] hands its share of the gradient to every x[i] in its window.
std::vector<LrnResult> lrn_backward_reference(npk_image_shape shape, const npk_lrn_params& params,
                                              const std::vector<double>& x,
                                              const std::vector<double>& dy) {
  std::vector<LrnResult> dx(x.size());
  std::vector<double> size(x.size());
  std::vector<double> flushed(x.size());
  std::vector<double> forward_error(x.size());
  const double scale = -2.0 * params.beta * params.coefficient;
  for_each_window(shape, params, [&](size_t j, const std::vector<size_t>& window) {
    const Power power = power_of(params, x, window);
    const double y = x[j] * power.value;
    const double slope = scale * y / power.d;
    bool bounded = std::isfinite(power.d) && params.k >= 0 && params.coefficient >= 0;
    for (const double a : {x[j], dy[j], power.value, scale, scale * x[j]}) bounded &= in_range(a);
    // Unless the library takes the image in double precision, it forms these in f32.
    const bool may_flush = power.value / power.d > 0x1p-81 &&
                           std::abs(slope) * std::min(std::abs(dy[j]), 1.0) < FLT_MIN;
    for (const size_t i : window) {
      const double direct = i == j ? dy[j] * power.value : 0;
      dx[i].value += direct + x[i] * dy[j] * slope;
      size[i] += std::abs(direct) + std::abs(x[i] * dy[j] * slope);
      flushed[i] += may_flush ? std::abs(x[i] * dy[j] * slope) : 0;
      forward_error[i] = std::max(forward_error[i], bounded ? power.relative_error : kUnbounded);
    }
  });
  for (size_t i = 0; i < x.size(); i++) {
    if (forward_error[i] == kUnbounded || !(size[i] < 1e38)) {
      dx[i].error = kUnbounded;
    } else if (forward_error[i] != 0) {
      dx[i].error = size[i] * (4e-6 + 2 * forward_error[i]) + flushed[i] + kAllowance;
    }
  }
  return dx;
}

}  // namespace npk_test
