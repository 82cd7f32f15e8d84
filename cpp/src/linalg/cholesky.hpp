#pragma once
#include <optional>

#include "support/memory.hpp"
#include "support/parallel.hpp"

namespace kendall_ext {

/// A = UᵀU for a large positive definite matrix. It is built on the SIMD product, so unlike a
/// LAPACK it can be cancelled, and gives the same bits with any number of threads.
class Cholesky {
 public:
  /// Nothing if the matrix is not positive definite to rounding error.
  /// @param matrix row-major (size, size). Only its upper triangle is read.
  [[nodiscard]] static std::optional<Cholesky> of(Buffer matrix, Index size, Runner& runner);

  /// Replaces each of `count` vectors x, which start `stride` apart, by A⁻¹x.
  void solve(double* vectors, Index count, Index stride) const;

  /// A⁻¹, row-major and exactly symmetric, in the factor's memory.
  [[nodiscard]] Buffer inverse(Runner& runner) &&;

 private:
  Cholesky(Buffer upper, Index size) : upper_(std::move(upper)), size_(size) {}

  void subtract_solved(Index first, Index top, Index width, double* columns) const;
  void eliminate(Index top, Index row, Index width, double* columns) const;
  void substitute(Index first, Index top, Index width, double* columns) const;
  [[nodiscard]] bool factor_diagonal(Index top);

  Buffer upper_;
  Index size_;
};

}  // namespace kendall_ext
