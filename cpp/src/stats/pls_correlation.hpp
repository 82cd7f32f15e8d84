#pragma once
#include <span>

#include "linalg/dense_algebra.hpp"

namespace kendall_ext {

/// r-PLS for many pairings of the rows of X and Y.
///
/// Forming each C = XᵀY would cost n·p·q. The Lanczos iteration on CᵀC finds the first pair of axes
/// in a few steps of n·(p + q), and those of a whole batch are matrix products with X and Y.
class PlsCorrelation {
 public:
  /// The rows have mean 0, and must outlive this. Y should be the narrower block.
  PlsCorrelation(MatrixView x, MatrixView y, const DenseAlgebra& algebra, Runner& runner);

  /// The cost of one step for one pairing.
  [[nodiscard]] double step_flops() const {
    return static_cast<double>(4 * x_.rows * (x_.columns + y_.columns + 10));
  }

  /// Writes the correlation for each order, in which row i of X meets row order[i] of Y.
  /// Any thread may call it.
  /// @param tolerance the residual of the axes at which to stop, relative to their eigenvalue.
  void operator()(std::span<const Index> orders, double tolerance, double* out) const;

 private:
  struct Batch;

  /// From the batch's axes of Y to the scores t of Y, and on to the scores s = XXᵀt of X.
  void score(Batch& batch) const;

  MatrixView x_;
  MatrixView y_;
  Buffer x_transposed_;
  Buffer y_transposed_;
  std::vector<double> start_;
  const DenseAlgebra& algebra_;
  Runner& runner_;
};

}  // namespace kendall_ext
