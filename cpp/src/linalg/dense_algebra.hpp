#pragma once
#include <span>
#include <vector>

#include "kendall_ext/linear_algebra.hpp"
#include "support/memory.hpp"
#include "support/parallel.hpp"

namespace kendall_ext {

/// Up to this size, an outside eigensolver costs more than it saves.
inline constexpr Index kLargeEigenproblem = 32;

/// The leading eigenpairs of the smaller of AAᵀ and AᵀA, largest first.
struct GramSpectrum {
  bool of_rows;                 ///< Whether it is AAᵀ.
  std::vector<double> values;   ///< (count)
  std::vector<double> vectors;  ///< (count, the smaller side of A)
};

/// Dense products, and eigenproblems by the caller's routine where it pays and else built in.
class DenseAlgebra {
 public:
  DenseAlgebra(const LinearAlgebra& outside, Runner& runner) : outside_(outside), runner_(runner) {}

  void multiply(MatrixView a, MatrixView b, double* out) const;

  /// As LinearAlgebra::eigen.
  void eigen(MatrixView symmetric, Index count, double* values, double* vectors) const;

  [[nodiscard]] GramSpectrum gram_spectrum(MatrixView a, Index count) const;

 private:
  const LinearAlgebra& outside_;
  Runner& runner_;
};

/// The leading eigenpairs, as in LinearAlgebra::eigen, of a symmetric tridiagonal matrix.
void tridiagonal_eigenpairs(std::span<const double> diagonal, std::span<const double> beside,
                            Index count, double* values, double* vectors);

/// A row-major copy of the transpose of a row-major (rows, columns) matrix.
[[nodiscard]] Buffer transposed_copy(const double* a, Index rows, Index columns);

/// The start of each row of a row-major matrix, as simd's add_rows takes them.
[[nodiscard]] std::vector<const double*> row_starts(const double* a, Index rows, Index columns);

}  // namespace kendall_ext
