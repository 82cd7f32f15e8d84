#pragma once
#include <cstddef>

namespace kendall_ext {

using Index = std::ptrdiff_t;

/// The largest supported number of dimensions m.
inline constexpr Index kMaxDim = 16;

/// A non-owning view of n configurations of k landmarks in m dimensions, row-major (n, k, m).
/// Functions take raw coordinates: nobody has to centre, scale or rotate first.
struct ShapesView {
  const double* data = nullptr;
  Index n = 0;
  Index k = 0;
  Index m = 0;

  /// The k·m coordinates of specimen i.
  [[nodiscard]] const double* operator[](Index i) const { return data + i * k * m; }

  /// `count` specimens, starting at `first`.
  [[nodiscard]] ShapesView slice(Index first, Index count) const {
    return {(*this)[first], count, k, m};
  }
};

/// A non-owning view of a row-major (rows, columns) matrix, or of its transpose.
struct MatrixView {
  const double* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  bool transposed = false;

  [[nodiscard]] MatrixView transpose() const { return {data, rows, columns, !transposed}; }
};

}  // namespace kendall_ext
