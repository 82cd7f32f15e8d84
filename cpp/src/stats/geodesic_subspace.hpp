#pragma once
#include <vector>

#include "geometry/shape_space.hpp"

namespace kendall_ext {

/// The nearest points of a sample on Exp_μ(span of some directions), as directions are added.
///
/// With B₀ = μ and the directions B₁…, the subspace is the great sphere that they span. The point
/// of it nearest to a turned preshape WR is along b = (⟨WR, Bₗ⟩)ₗ, and the best R maximises ‖b‖.
/// So each specimen is reduced to the (m, m) matrices WᵀBₗ.
class GeodesicSubspace {
 public:
  /// @param capacity the most directions that will be added.
  GeodesicSubspace(ShapesView shapes, const double* mean, Index capacity, Equivalence equivalence,
                   Runner& runner);

  /// The summed squared distance from μ of the nearest points, if this direction were added.
  /// Writes the gradient of that sum with respect to the direction.
  double trial(const double* direction, std::vector<double>& gradient);

  /// Adds a unit horizontal direction, orthogonal to the others, and returns that sum.
  double add(const double* direction);

  /// Writes the (n, directions) tangent coordinates of the nearest points.
  void scores(double* out) const;

 private:
  struct Batch;

  std::vector<double> pass(const double* direction, bool keep);
  void approach(const Batch& batch, std::array<bool, kBatch> settled) const;
  void restart(const Batch& batch, double* scratch) const;
  void find_nearest(const Batch& batch, double* scratch) const;
  double measure(const Batch& batch, Index i, double* slopes, double* pull_on_mean) const;
  void differentiate(const Batch& batch, Index i, const double* slopes, double* skews,
                     double* factor) const;
  void best_turns(const double* matrices, Index count, double* out) const;

  [[nodiscard]] const double* crosses(Index i) const { return &crosses_[i * stride_]; }

  Runner& runner_;
  Preshapes shapes_;  ///< Facing μ.
  const double* mean_;
  double near_cosine_;  ///< Shapes with a larger cosine to μ have a single nearest point.
  Index m_;
  Index area_;    ///< m²
  Index stride_;  ///< The room for one specimen's matrices.
  Index n_directions_ = 0;
  Buffer crosses_;                    ///< WᵀBₗ
  std::vector<double> mean_crosses_;  ///< μᵀBₗ
  Buffer turns_;                      ///< Each specimen's R for the directions so far.
};

}  // namespace kendall_ext
