#pragma once
#include <span>
#include <vector>

#include "linalg/dense_algebra.hpp"

// The covariance ratio of two modules is CR = √(‖S₁₂‖²/(‖S₁₁°‖·‖S₂₂°‖)), where ° leaves out the
// variances of the coordinates. Those depend on the axes, so their squares are averaged over all
// orientations: a landmark with the covariance V has (2‖V‖² + (tr V)²)/(m + 2).

namespace kendall_ext {

/// A partition of the landmarks.
struct Modules {
  std::vector<Index> codes;  ///< For each landmark.
  Index count;
};

/// The sums of squared covariances between and within modules, ‖Sₐᵦ‖² and ‖Sₐₐ°‖².
struct ModuleSums {
  Index count;
  std::vector<double> values;  ///< (count, count)

  double& operator()(Index a, Index b) { return values[a * count + b]; }
  double operator()(Index a, Index b) const { return values[a * count + b]; }

  /// CR of two modules.
  [[nodiscard]] double ratio(Index a, Index b) const;

  /// The mean of that over all pairs.
  [[nodiscard]] double mean_ratio() const;
};

/// The same sums for each pair of landmarks, from which those of any partition follow in k² steps.
class LandmarkSums {
 public:
  /// @param covariance row-major (km, km).
  /// @param noise 0, or 1/ν for the sums expected of an estimate with ν degrees of freedom.
  LandmarkSums(std::span<const double> covariance, Index k, Index m, double noise = 0);

  /// The sums when landmark j is in module codes[order[j]].
  [[nodiscard]] ModuleSums of(const Modules& modules, const Index* order) const;

 private:
  Index k_;
  std::vector<double> table_;
};

/// The sums for centred rows of k·m coordinates, in memory that grows with the smaller of n and k.
[[nodiscard]] ModuleSums module_sums(MatrixView rows, const Modules& modules,
                                     const DenseAlgebra& algebra);

/// The m coordinates of some landmarks from each row.
[[nodiscard]] std::vector<double> landmark_columns(MatrixView rows, Index m,
                                                   std::span<const Index> landmarks);

}  // namespace kendall_ext
