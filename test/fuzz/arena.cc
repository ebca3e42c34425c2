#include "fuzz/arena.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/text.h"

namespace npk_test {
namespace {

constexpr size_t kBytes = 8192;

}  // namespace

Arena::Arena(Random& random)
    : random_(random), memory_(kBytes, Edge::kBack), original_(kBytes), writers_(kBytes) {
  // With one exponent bit clear, floats are under 2 and few are special.
  const uint64_t kept = random.pick<uint64_t>({UINT64_MAX, 0xBFFFBFFFBFFFBFFF});
  Random noise(random.bits());
  for (size_t i = 0; i < kBytes; i += sizeof(uint64_t)) {
    const uint64_t bits = noise.bits() & kept;
    std::memcpy(&original_[i], &bits, sizeof bits);
  }
  std::memcpy(memory_.data(), original_.data(), kBytes);
}

Placed Arena::input(size_t width, const std::vector<Dimension>& dimensions) {
  double count = 1;
  double extent = 1;
  for (const Dimension& dimension : dimensions) {
    count *= static_cast<double>(dimension.count);
    extent += (static_cast<double>(dimension.count) - 1) * dimension.stride;
  }
  const double bytes = count == 0 ? 0 : extent * static_cast<double>(width);
  if (bytes > kBytes || count > kBytes) {
    too_large_ = true;
    overflows_ = overflows_ || bytes > static_cast<double>(SIZE_MAX);
    return {memory_.data(), width, {}};
  }
  if (random_.one_in(32)) return {};

  const size_t last = kBytes - static_cast<size_t>(bytes);
  const size_t anywhere = random_.below(last + 1);
  const size_t start = random_.pick<size_t>({anywhere, anywhere, anywhere, last_start_, last});
  last_start_ = std::min(start, last) / width * width;
  Placed array{memory_.data() + last_start_, width, {}};
  if (count != 0) array.offsets = {last_start_};
  for (const Dimension& dimension : dimensions) {
    for (const size_t offset : std::exchange(array.offsets, {})) {
      for (size_t i = 0; i < dimension.count; i++) {
        const double distance = static_cast<double>(i * width) * dimension.stride;
        array.offsets.push_back(offset + static_cast<size_t>(distance));
      }
    }
  }
  return array;
}

Placed Arena::output(size_t width, const std::vector<Dimension>& dimensions) {
  Placed array = input(width, dimensions);
  for (const size_t offset : array.offsets) {
    for (size_t i = offset; i < offset + width; i++) writers_[i] = std::min(writers_[i] + 1, 2);
  }
  return array;
}

Bits Arena::gather(const uint8_t* memory, const Placed& array) {
  Bits bits(array.offsets.size());
  for (size_t i = 0; i < bits.size(); i++)
    std::memcpy(&bits[i], memory + array.offsets[i], array.width);
  return bits;
}

std::string Arena::judge(npk_status status) const {
  const bool accepted = status == NPK_OK;
  const bool has_output = std::count(writers_.begin(), writers_.end(), 0) != kBytes;
  if (accepted && overflows_ && has_output) return "an extent that overflows was accepted";
  for (size_t i = 0; i < kBytes; i++) {
    if (accepted && writers_[i] > 1) return "outputs that overlap were accepted";
    if (memory_.data()[i] != original_[i] && (!accepted || writers_[i] == 0)) {
      return text("byte %zu was written, with the status: %s", i, npk_status_string(status));
    }
  }
  return "";
}

}  // namespace npk_test
