// Memory that turns an access outside it into a failure.
#pragma once

#include <cstddef>
#include <cstdint>

#include "normpack.h"

namespace npk_test {

// The end of a buffer that touches an inaccessible page.
enum class Edge : uint8_t { kFront, kBack };
inline constexpr Edge kEdges[] = {Edge::kFront, Edge::kBack};

// Fills new buffers. It is a NaN in every float type, so reading it also spoils a result.
inline constexpr uint8_t kCanary = 0xFF;

// Bytes between two guard pages, flush against one. Canaries cover the other end, and the
// destructor aborts if one has changed. WebAssembly has no guard pages: there the first live
// kBack buffer ends where linear memory does, and the others rely on their canaries.
class GuardedBytes {
 public:
  // `gap` bytes separate the data from the guard page, to vary the alignment.
  GuardedBytes(size_t size, Edge edge, size_t gap = 0);
  ~GuardedBytes();
  GuardedBytes(const GuardedBytes&) = delete;
  GuardedBytes& operator=(const GuardedBytes&) = delete;

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  uint8_t* region_;
  size_t region_size_;
  uint8_t* data_;
  size_t size_;
};

// A guarded array of a C++ type.
template <typename T>
class Guarded {
 public:
  explicit Guarded(size_t count, Edge edge = Edge::kBack, size_t gap = 0)
      : bytes_(count * sizeof(T), edge, gap * sizeof(T)) {}

  T* data() const { return reinterpret_cast<T*>(bytes_.data()); }
  size_t size() const { return bytes_.size() / sizeof(T); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](size_t i) const { return data()[i]; }

 private:
  GuardedBytes bytes_;
};

// A guarded array of any npk_type, read and written as real numbers.
class Tensor {
 public:
  Tensor(npk_type type, size_t count, Edge edge = Edge::kBack, size_t gap = 0);

  npk_type type() const { return type_; }
  size_t size() const { return count_; }
  size_t size_in_bytes() const { return bytes_.size(); }
  void* data() const { return bytes_.data(); }

  uint32_t bits(size_t i) const;
  void set_bits(size_t i, uint32_t bits);
  double get(size_t i) const;
  void set(size_t i, double value);  // rounds to the type
  bool untouched(size_t i) const;    // still holds the canary

 private:
  npk_type type_;
  size_t count_;
  size_t width_;
  GuardedBytes bytes_;
};

}  // namespace npk_test
