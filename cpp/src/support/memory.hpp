#pragma once
#include <cstdlib>
#include <memory>
#include <vector>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// Uninitialised doubles, aligned for any SIMD width. Large buffers ask for huge pages, since
/// first-touch page faults otherwise cost more than filling them.
class Buffer {
 public:
  Buffer() = default;
  /// @throws std::invalid_argument if the memory could not hold it.
  explicit Buffer(Index size);

  /// A temporary buffer, under the rules of scratch.hpp.
  [[nodiscard]] static Buffer scratch(Index size);

  [[nodiscard]] double* data() { return data_.get(); }
  [[nodiscard]] const double* data() const { return data_.get(); }
  [[nodiscard]] Index size() const { return size_; }
  double& operator[](Index i) { return data_.get()[i]; }
  const double& operator[](Index i) const { return data_.get()[i]; }

 private:
  struct Free {
    std::size_t scratch_bytes;  ///< 0 unless an arena gave the memory.
    void operator()(double* pointer) const;
  };
  std::unique_ptr<double, Free> data_;
  Index size_ = 0;
};

/// Asks for huge pages for a large allocation that has not been touched yet.
void prefer_huge_pages(void* data, std::size_t bytes);

/// Reserves room in a vector, on huge pages if it is large.
template <class T>
void reserve_large(std::vector<T>& values, std::size_t count) {
  values.reserve(count);
  prefer_huge_pages(values.data(), values.capacity() * sizeof(T));
}

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

}  // namespace kendall_ext
