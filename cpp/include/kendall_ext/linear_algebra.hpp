#pragma once
#include <functional>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// An optional stand-in for the built-in eigensolver, for callers who link a LAPACK. It is used
/// for large matrices only, and on the calling thread.
struct LinearAlgebra {
  /// Writes the `count` largest eigenvalues of a symmetric matrix, largest first, and their unit
  /// eigenvectors as rows.
  std::function<void(MatrixView symmetric, Index count, double* values, double* vectors)> eigen =
      nullptr;
};

}  // namespace kendall_ext
