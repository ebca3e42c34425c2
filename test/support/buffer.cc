#include "support/buffer.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifndef __wasm__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "support/types.h"

namespace npk_test {
namespace {

constexpr size_t kCanaryBytes = 256;

void require(bool condition, const char* failure) {
  if (condition) return;
  std::fprintf(stderr, "guarded buffer: %s\n", failure);
  std::abort();
}

#ifdef __wasm__

constexpr size_t kWasmPage = 65536;
size_t last_page = 0;
bool last_page_taken = false;

size_t region_size_for(size_t size) { return (size + 15) / 16 * 16 + 2 * kCanaryBytes; }

// Returns a region that ends with linear memory, or null if that place is not to be had.
uint8_t* take_end_of_memory(size_t size) {
  if (last_page_taken || size > kWasmPage) return nullptr;
  if (last_page + 1 != __builtin_wasm_memory_size(0)) last_page = __builtin_wasm_memory_grow(0, 1);
  last_page_taken = true;
  return reinterpret_cast<uint8_t*>((last_page + 1) * kWasmPage - size);
}

uint8_t* acquire(size_t size, Edge edge, size_t* margin) {
  uint8_t* region = edge == Edge::kBack ? take_end_of_memory(size) : nullptr;
  *margin = region != nullptr ? 0 : kCanaryBytes;
  if (region == nullptr) region = static_cast<uint8_t*>(std::malloc(size));
  require(region != nullptr, "out of memory");
  return region;
}

void release(uint8_t* region, size_t /*size*/) {
  if (reinterpret_cast<size_t>(region) / kWasmPage == last_page && last_page_taken) {
    last_page_taken = false;
  } else {
    std::free(region);
  }
}

#else

size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

size_t region_size_for(size_t size) { return (size + page_size() - 1) / page_size() * page_size(); }

uint8_t* acquire(size_t size, Edge /*edge*/, size_t* margin) {
  *margin = 0;
  // QEMU 7.2 reads the lanes that an AVX masked load leaves out, which no CPU does.
  static const int guard = std::getenv("NORMPACK_TEST_READABLE_GUARDS") ? PROT_READ : PROT_NONE;
  void* map = mmap(nullptr, size + 2 * page_size(), guard, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(map != MAP_FAILED, "mmap failed");
  uint8_t* region = static_cast<uint8_t*>(map) + page_size();
  require(size == 0 || mprotect(region, size, PROT_READ | PROT_WRITE) == 0, "mprotect failed");
  return region;
}

void release(uint8_t* region, size_t size) { munmap(region - page_size(), size + 2 * page_size()); }

#endif

bool all_canaries(const uint8_t* bytes, size_t size) {
  return size == 0 || (bytes[0] == kCanary && std::memcmp(bytes, bytes + 1, size - 1) == 0);
}

}  // namespace

GuardedBytes::GuardedBytes(size_t size, Edge edge, size_t gap)
    : region_size_(region_size_for(size + gap)), size_(size) {
  size_t margin = 0;
  region_ = acquire(region_size_, edge, &margin);
  data_ = region_ + (edge == Edge::kFront ? margin + gap : region_size_ - margin - gap - size);
  std::memset(region_, kCanary, region_size_);
}

GuardedBytes::~GuardedBytes() {
  const auto before = static_cast<size_t>(data_ - region_);
  const size_t checked_before = std::min(before, kCanaryBytes);
  const size_t checked_after = std::min(region_size_ - before - size_, kCanaryBytes);
  require(all_canaries(data_ - checked_before, checked_before), "written before its start");
  require(all_canaries(data_ + size_, checked_after), "written past its end");
  release(region_, region_size_);
}

Tensor::Tensor(npk_type type, size_t count, Edge edge, size_t gap)
    : type_(type),
      count_(count),
      width_(size_of(type)),
      bytes_(count * width_, edge, gap * width_) {}

uint32_t Tensor::bits(size_t i) const {
  if (width_ == 4) return static_cast<const uint32_t*>(data())[i];
  if (width_ == 2) return static_cast<const uint16_t*>(data())[i];
  return bytes_.data()[i];
}

void Tensor::set_bits(size_t i, uint32_t bits) {
  if (width_ == 4) {
    static_cast<uint32_t*>(data())[i] = bits;
  } else if (width_ == 2) {
    static_cast<uint16_t*>(data())[i] = static_cast<uint16_t>(bits);
  } else {
    bytes_.data()[i] = static_cast<uint8_t>(bits);
  }
}

double Tensor::get(size_t i) const { return decode(type_, bits(i)); }

void Tensor::set(size_t i, double value) { set_bits(i, encode(type_, value)); }

bool Tensor::untouched(size_t i) const { return bits(i) == UINT32_MAX >> (32 - 8 * width_); }

}  // namespace npk_test
