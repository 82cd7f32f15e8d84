#pragma once
#include <span>
#include <vector>

#include "support/memory.hpp"
#include "support/parallel.hpp"

namespace kendall_ext {

/// Turns specimens' rows into uncorrelated ones, for generalised least squares. It averages each
/// group, and multiplies by the inverse Cholesky factor of the covariance between the groups.
class Whitening {
 public:
  /// @param groups each of the n specimens' row in the covariance, or none if that is its own.
  /// @throws std::invalid_argument unless the covariance is symmetric and positive definite.
  Whitening(MatrixView covariance, std::span<const Index> groups, Index n, Runner& runner);

  [[nodiscard]] Index size() const { return size_; }

  /// (n, p) to (size, p).
  [[nodiscard]] Buffer operator()(MatrixView rows) const;

 private:
  Index size_;
  std::vector<Index> groups_;
  Buffer factor_;  ///< (size, size), in the lower triangle.
  Runner& runner_;
};

}  // namespace kendall_ext
