#include "support/softmax_reference.h"

#include <algorithm>
#include <cfloat>
#include <utility>

#include "support/text.h"
#include "support/types.h"

namespace npk_test {
namespace {

constexpr double kZeroBeyond = 110;  // a result this far under the maximum is exactly 0

}  // namespace

bool Expected::accepts(npk_type type, double got) const {
  if (tolerance == INFINITY || got == value) return true;
  if (std::isnan(value)) return std::isnan(got);
  if (tolerance == 0) return false;
  const double allowed = tolerance + (type == NPK_F32 ? 0 : ulp(type, value));
  if (std::isinf(got)) return round_to(type, value + std::copysign(allowed, got)) == got;
  return std::abs(got - value) <= allowed;
}

bool Expected::accepts_quantized(npk_type type, double step, double got) const {
  const double steps = got - (type == NPK_S8 ? -128 : 0);
  if (tolerance == 0 && (std::isnan(value) || value == 0)) return steps == 0;
  return steps >= std::min((value - tolerance) / step, 255.0) - 1 &&
         steps <= (value + tolerance) / step + 1;
}

std::string Expected::complaint(double got) const {
  return text("is %.9g, not %.9g within %.3g (off by %.3g)", got, value, tolerance, got - value);
}

double flushable(double input) { return std::abs(input) < FLT_MIN ? std::abs(input) : 0; }

Logit scaled_logit(double scale, double x) {
  return {scale * x, 2 * std::abs(scale) * flushable(x)};
}

SoftmaxRow::SoftmaxRow(std::vector<Logit> logits, size_t pieces)
    : logits_(std::move(logits)), pieces_(pieces) {
  const Logit* top = nullptr;
  for (const Logit& logit : logits_) {
    if (logit.z > max_ || std::isnan(logit.z)) {
      max_ = logit.z;
      top = &logit;
    }
  }
  if (top == nullptr || poisoned()) return;

  // Leaving the maximum's own term out keeps the logarithm accurate near zero.
  double others = 0;
  double moment = 0;
  for (const Logit& logit : logits_) {
    const double distance = max_ - logit.z;
    if (distance - logit.doubt - top->doubt <= kZeroBeyond) doubt_ = std::max(doubt_, logit.doubt);
    if (&logit == top || distance > 700) continue;
    const double term = std::exp(-distance);
    others += term;
    moment += term * distance;
  }
  log_sum_ = std::log1p(others);
  entropy_ = log_sum_ + moment / (1 + others);
}

Expected SoftmaxRow::exponential(double z, double log_divisor) const {
  if (!std::isfinite(max_)) return Expected::exactly(NAN);
  const double distance = max_ - z;
  if (distance - doubt_ > kZeroBeyond) return Expected::exactly(0);
  const double value = std::exp(-distance - log_divisor);
  const double relative = 2e-6 + 0x1p-22 * (distance + entropy_ + static_cast<double>(pieces_));
  // To first order this is value * doubt. It stays right where f32 has no digit of z - max left.
  const double doubted =
      doubt_ == 0 ? 0 : std::exp(std::min(doubt_ - distance - log_divisor, 80.0)) - value;
  return Expected::within(value, value * relative + doubted);
}

Expected SoftmaxRow::log_softmax(size_t i) const {
  if (!std::isfinite(max_)) return Expected::exactly(NAN);
  const double y = logits_[i].z - max_ - log_sum_;
  if (y == -INFINITY) return Expected::exactly(y);
  return Expected::within(y, 0x1p-22 * -y + std::min(4e-6, 2e-5 * -y) +
                                 static_cast<double>(logits_.size()) * 1e-37 +
                                 std::max(doubt_, logits_[i].doubt));
}

Expected SoftmaxRow::logsumexp() const {
  if (!std::isfinite(max_)) return Expected::exactly(max_);
  const double y = max_ + log_sum_;
  return Expected::within(y, 0x1p-22 * std::max(std::abs(y), std::abs(max_)) + 4e-6 + doubt_);
}

Expected SoftmaxRow::max() const {
  return std::isfinite(max_) ? Expected::within(max_, doubt_) : Expected::exactly(max_);
}

std::vector<Expected> backward_reference(bool log, double scale, const std::vector<double>& y,
                                         const std::vector<double>& dy) {
  // Both gradients are scale * (own * dy - p * sum(own * dy)), where `own` is 1 or p.
  double sum = 0;
  double magnitude = 0;
  double flushed = 0;
  const auto flushed_term = [&](size_t i) {
    return log ? flushable(dy[i])
               : flushable(y[i]) * std::abs(dy[i]) + std::abs(y[i]) * flushable(dy[i]);
  };
  for (size_t i = 0; i < y.size(); i++) {
    const double term = log ? dy[i] : y[i] * dy[i];
    sum += term;
    magnitude += std::abs(term);
    flushed += flushed_term(i);
  }
  std::vector<Expected> dx(y.size(), Expected::anything());
  for (const double value : y) {  // no forward result is so large
    if (!log && !(std::abs(scale * value) < FLT_MAX) && std::abs(value) > 1) return dx;
  }
  for (size_t i = 0; i < y.size(); i++) {
    const double p = log ? std::exp(y[i]) : y[i];
    const double term = log ? dy[i] : p * dy[i];
    const double absolute = std::abs(term) + std::abs(p) * magnitude;
    // Nothing is promised where the formula, or the row's scaled sum, leaves the range of f32.
    if (!((absolute + magnitude) * std::max(1.0, std::abs(scale)) + std::abs(dy[i]) < FLT_MAX)) {
      continue;
    }
    const double lost = flushed_term(i) + std::abs(p) * flushed + flushable(y[i]) * magnitude;
    dx[i] = Expected::within(scale * (term - p * sum), std::abs(scale) * (4e-6 * absolute + lost));
  }
  return dx;
}

}  // namespace npk_test
