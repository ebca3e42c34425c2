// The softmax family in float64, with the error bounds that docs/api.md promises.
#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "normpack.h"

namespace npk_test {

// A real-number result, and how far an f32 one may be from it. A tolerance of 0 asks for the exact
// value whatever the output type, and an infinite one accepts anything.
struct Expected {
  double value;
  double tolerance;

  // Adds the absolute allowance that every bound has.
  static Expected within(double value, double bound) { return {value, bound + 1e-36}; }
  static Expected exactly(double value) { return {value, 0}; }
  static Expected anything() { return {0, INFINITY}; }

  bool accepts(npk_type type, double got) const;
  bool accepts_quantized(npk_type type, double step, double got) const;
  std::string complaint(double got) const;
};

// How much of an input is lost if it reads as zero, as a subnormal f32 or bf16 may.
double flushable(double input);

struct Logit {
  double z;
  double doubt = 0;  // how far the library's z may be from this one, twice over
};

// scale * x, where a subnormal x may read as zero.
Logit scaled_logit(double scale, double x);

class SoftmaxRow {
 public:
  // `pieces` counts the steps and merges that the row went through.
  explicit SoftmaxRow(std::vector<Logit> logits, size_t pieces = 0);

  bool empty() const { return max_ == -INFINITY; }  // nothing in it but -inf
  bool poisoned() const { return std::isnan(max_) || max_ == INFINITY; }

  Expected softmax(size_t i) const { return exponential(logits_[i].z, log_sum_); }
  Expected log_softmax(size_t i) const;
  Expected logsumexp() const;

  // The parts of a softmax in pieces.
  Expected max() const;
  Expected sum() const { return exponential(max_, -log_sum_); }
  Expected numerator(size_t i) const { return exponential(logits_[i].z, 0); }

 private:
  Expected exponential(double z, double log_divisor) const;

  std::vector<Logit> logits_;
  size_t pieces_;
  double max_ = -INFINITY;
  double log_sum_ = 0;  // of exp(z - max)
  double entropy_ = 0;
  double doubt_ = 0;  // the largest among the keys that matter
};

// The gradient of one row of softmax or log-softmax, from its result y.
std::vector<Expected> backward_reference(bool log, double scale, const std::vector<double>& y,
                                         const std::vector<double>& dy);

}  // namespace npk_test
