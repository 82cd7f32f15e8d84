#pragma once
#include <limits>
#include <memory>
#include <span>

#include "linalg/dense_algebra.hpp"
#include "linalg/small_products.hpp"

namespace kendall_ext {

/// A statistic of the ways to split N pooled specimens into a group of a ≤ N/2 and the rest.
/// Everything that does not depend on the split is computed once.
class SplitStatistic {
 public:
  /// The `bar` that asks for exact scores.
  static constexpr double kExactly = std::numeric_limits<double>::quiet_NaN();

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

 protected:
  /// N/(ab), which turns the squared sum of a centred group into the sum of squares between groups.
  [[nodiscard]] double contrast_scale() const {
    return static_cast<double>(n_) / static_cast<double>(group_size_ * (n_ - group_size_));
  }

  /// share/(1 − share), infinite where the difference is rounding error.
  static double odds(double share) {
    return 1 - share > 1e-14 ? share / (1 - share) : std::numeric_limits<double>::infinity();
  }

 private:
  Index n_;
  Index group_size_;
};

using SplitStatisticPointer = std::unique_ptr<const SplitStatistic>;

// The rows of `logs` must have mean 0, and must outlive the statistic. `dimension` is that of the
// shape space.

[[nodiscard]] SplitStatisticPointer goodall_statistic(MatrixView logs, Index group_size,
                                                      const DenseAlgebra& algebra);

/// A group of one has no spread of its own, and gets Goodall's statistic.
/// @param paired the rows that come in pairs of opposite sign, of which each split takes one.
///   With those, only scores have a meaning.
[[nodiscard]] SplitStatisticPointer welch_statistic(MatrixView logs, Index group_size,
                                                    std::span<const Index> paired,
                                                    const DenseAlgebra& algebra);

[[nodiscard]] SplitStatisticPointer hotelling_statistic(MatrixView logs, Index dimension,
                                                        Index group_size,
                                                        const DenseAlgebra& algebra);

/// @param paired the rows that belong to pairs, in rising order.
[[nodiscard]] SplitStatisticPointer james_statistic(MatrixView logs, Index dimension,
                                                    Index group_size, std::span<const Index> paired,
                                                    const DenseAlgebra& algebra);

/// @param kernel the (n, n) kernel matrix.
[[nodiscard]] SplitStatisticPointer mmd_statistic(Buffer kernel, Index n, Index group_size);

}  // namespace kendall_ext
