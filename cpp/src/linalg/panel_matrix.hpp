#pragma once
#include <algorithm>

#include "simd/routines.hpp"
#include "support/memory.hpp"
#include "support/parallel.hpp"

namespace kendall_ext {

/// A square matrix that multiplies a few rows at a time, many times over. It is stored as narrow
/// panels of columns, so that each product reads it once from front to back.
class PanelMatrix {
 public:
  PanelMatrix() = default;

  /// @param matrix row-major (size, size).
  PanelMatrix(const double* matrix, Index size)
      : size_(size), panels_(size * round_up(size, kWidth)) {
    for (Index left = 0; left < size; left += kWidth) {
      for (Index r = 0; r < size; ++r) {
        double* row = &panels_[left * size + r * kWidth];
        std::fill_n(row, kWidth, 0.0);
        std::copy_n(matrix + r * size + left, std::min(kWidth, size - left), row);
      }
    }
  }

  [[nodiscard]] Index size() const { return size_; }

  /// The distance between rows of a product: size(), padded to whole vectors.
  [[nodiscard]] Index stride() const { return round_up(size_, simd::kMaxLanes); }

  /// out = rows·matrix. Both have stride(). A row's result does not depend on the other rows.
  void multiply(const double* rows, Index count, double* out, Runner& runner) const {
    for (Index left = 0; left < size_; left += kWidth) {
      simd::routines().product({count, size_, std::min(kWidth, stride() - left), rows, stride(), 1,
                                &panels_[left * size_], kWidth, 1, out + left, stride()});
      if (left % (kPanelsPerCheck * kWidth) == kWidth) runner.checkpoint();
    }
  }

 private:
  static constexpr Index kWidth = 3 * simd::kMaxLanes;  // The product's widest strip.
  static constexpr Index kPanelsPerCheck = 32;          // A few milliseconds of a large matrix.

  Index size_ = 0;
  Buffer panels_;
};

}  // namespace kendall_ext
