#include "support/conditions.h"

#include <cmath>

#include "support/float_mode.h"
#include "support/pool.h"
#include "support/text.h"
#include "support/types.h"

namespace npk_test {
namespace {

Layout with_explicit_strides(Layout layout) {
  if (layout.strides.axis == 0) layout.strides.axis = layout.inner;
  if (layout.strides.outer == 0) layout.strides.outer = layout.axis * layout.strides.axis;
  return layout;
}

size_t count_of(const Layout& layout) { return layout.outer * layout.axis * layout.inner; }

size_t extent_of(const Layout& layout) {
  if (count_of(layout) == 0) return 0;
  return (layout.outer - 1) * layout.strides.outer + (layout.axis - 1) * layout.strides.axis +
         layout.inner;
}

}  // namespace

Conditions Conditions::draw(Random& random) {
  Conditions conditions;
  conditions.edge = random.pick(kEdges);
  conditions.gap = random.one_in(4) ? random.below(33) : 0;
  conditions.threads = random.pick<size_t>({0, 0, 1, 2, 3});
  conditions.flush_to_zero = random.one_in(3);
  conditions.in_place = random.one_in(3);
  return conditions;
}

std::string Conditions::describe() const {
  return text("edge=%s gap=%zu threads=%zu flush=%d in_place=%d",
              edge == Edge::kBack ? "back" : "front", gap, threads, flush_to_zero ? 1 : 0,
              in_place ? 1 : 0);
}

std::string Conditions::run(const std::function<npk_status(const npk_threads*)>& call) const {
  Pool pool(threads);
  const FlushToZero mode(flush_to_zero);
  const uint64_t control = float_control();
  const npk_status status = call(pool.threads());
  if (float_control() != control) return "the floating-point control register has changed";
  return status == NPK_OK ? "" : npk_status_string(status);
}

StridedTensor::StridedTensor(npk_type type, Layout layout, const Conditions& conditions)
    : layout_(with_explicit_strides(layout)),
      tensor_(type, extent_of(layout_), conditions.edge, conditions.gap) {}

template <typename Visit>
void StridedTensor::for_each_offset(Visit visit) const {
  size_t dense = 0;
  for (size_t o = 0; o < layout_.outer; o++) {
    for (size_t a = 0; a < layout_.axis; a++) {
      const size_t start = o * layout_.strides.outer + a * layout_.strides.axis;
      for (size_t i = 0; i < layout_.inner; i++) visit(dense++, start + i);
    }
  }
}

void StridedTensor::write(const Bits& dense) {
  for_each_offset([&](size_t i, size_t offset) { tensor_.set_bits(offset, dense[i]); });
}

Bits StridedTensor::read() const {
  Bits dense(count_of(layout_));
  for_each_offset([&](size_t i, size_t offset) { dense[i] = tensor_.bits(offset); });
  return dense;
}

bool StridedTensor::gaps_untouched() const {
  if (tensor_.size() == count_of(layout_)) return true;
  size_t canaries = 0;
  for (size_t i = 0; i < tensor_.size(); i++) canaries += tensor_.untouched(i) ? 1 : 0;
  for_each_offset([&](size_t, size_t offset) { canaries -= tensor_.untouched(offset) ? 1 : 0; });
  return canaries == tensor_.size() - count_of(layout_);
}

std::string difference(npk_type type, const uint32_t* a, const uint32_t* b, size_t count,
                       size_t stride) {
  for (size_t i = 0; i < count * stride; i += stride) {
    if (a[i] == b[i] || (std::isnan(decode(type, a[i])) && std::isnan(decode(type, b[i]))))
      continue;
    return text("element %zu is %a, and then %a", i, decode(type, a[i]), decode(type, b[i]));
  }
  return "";
}

std::string difference(npk_type type, const Outcome& whole, const Outcome& part, size_t start) {
  if (!whole.error.empty() || !part.error.empty()) return whole.error + part.error;
  return difference(type, &whole.bits[start], part.bits.data(), part.bits.size());
}

}  // namespace npk_test
