#pragma once
#include <memory>
#include <span>

#include "linalg/dense_algebra.hpp"
#include "stats/tangent_sample.hpp"

namespace kendall_ext {

/// A statistic of the ways to split N pooled specimens into a group of a ≤ N/2 and the rest.
/// Everything that does not depend on the split is computed once.
class SplitStatistic {
 public:
  SplitStatistic(Index n, Index group_size) : n_(n), group_size_(group_size) {}
  virtual ~SplitStatistic() = default;

  /// Scores splits, each given as its group's members in rising order. A score grows with the
  /// statistic and is at most about 1, so that one tolerance tells ties. Any thread may call it.
  /// @param bar unless it is NaN, a score need only be on the right side of this.
  virtual void score(std::span<const Index> groups, double bar, double* out) const = 0;

  [[nodiscard]] virtual double statistic(std::span<const Index> group) const = 0;

  /// The rough cost of one score, for Runner.
  [[nodiscard]] virtual double flops() const = 0;

  [[nodiscard]] Index n() const { return n_; }
  [[nodiscard]] Index group_size() const { return group_size_; }

 private:
  Index n_;
  Index group_size_;
};

using SplitStatisticPointer = std::unique_ptr<const SplitStatistic>;

// A sample's logarithms must have mean 0, and it must outlive the statistic.

[[nodiscard]] SplitStatisticPointer goodall_statistic(const TangentSample& sample, Index group_size,
                                                      const DenseAlgebra& algebra);

/// Hotelling's statistic if the covariance is `pooled`, and else James's.
[[nodiscard]] SplitStatisticPointer mahalanobis_statistic(const TangentSample& sample,
                                                          Index group_size, bool pooled,
                                                          const DenseAlgebra& algebra);

/// @param kernel the (n, n) kernel matrix.
[[nodiscard]] SplitStatisticPointer mmd_statistic(Buffer kernel, Index n, Index group_size);

}  // namespace kendall_ext
