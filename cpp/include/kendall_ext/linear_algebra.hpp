#pragma once
#include <functional>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// A non-owning view of a row-major (rows, columns) matrix, or of its transpose.
struct MatrixView {
  const double* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  bool transposed = false;

  [[nodiscard]] MatrixView transpose() const { return {data, rows, columns, !transposed}; }
};

/// An optional stand-in for the built-in eigensolver, for callers who link a LAPACK. It is used
/// for large matrices only, and on the calling thread.
struct LinearAlgebra {
  /// Writes the `count` largest eigenvalues of a symmetric matrix, largest first, and their unit
  /// eigenvectors as rows.
  std::function<void(MatrixView symmetric, Index count, double* values, double* vectors)> eigen =
      nullptr;
};

}  // namespace kendall_ext
