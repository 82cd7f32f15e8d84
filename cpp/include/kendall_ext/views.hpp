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

}  // namespace kendall_ext
