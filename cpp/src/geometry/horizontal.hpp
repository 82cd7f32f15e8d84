#pragma once
#include <vector>

#include "linalg/small_products.hpp"

namespace kendall_ext {

/// Splits displacements of a unit-size (rows, m) matrix Z into those that turn it, Z·A with A
/// antisymmetric, and the horizontal ones, which change its shape. It keeps a pointer to Z.
class Horizontal {
 public:
  Horizontal(const double* base, Index rows, Index m);

  /// Follows a change of Z. After a small one, that is faster than starting anew.
  void update();

  /// Writes the A for which Z·A is nearest to v: it solves SA + AS = Zᵀv − vᵀZ with S = ZᵀZ.
  /// @param noise entries of the right side up to this size count as 0, so that rounding errors
  /// are not magnified at a nearly collinear Z.
  /// @return whether A is not 0.
  bool turning_part(const double* v, double noise, double* turn) const;

  /// v −= factor·Z·A. A factor of 1 projects, and 2 reflects.
  void remove_turning(double factor, double* v, double noise = 0) const;

  /// Drops the parts of v that move, resize or turn Z, which must be centred.
  void project(double* v) const;

  /// The root of the sum of Z's two least squared singular values; 0 if some turn leaves Z as it
  /// is.
  [[nodiscard]] double thickness() const;

  /// A time within which the horizontal space changes smoothly when Z moves at this unit velocity.
  [[nodiscard]] double smooth_time(const double* velocity) const;

  /// Orthonormal rows of rows·m numbers that span the parts which `project` drops.
  [[nodiscard]] std::vector<double> vertical_basis() const;

  /// The principal axes of Z, as the columns of an (m, m) matrix, and its squared extent along
  /// each.
  [[nodiscard]] const double* axes() const { return axes_.data(); }
  [[nodiscard]] double spread(Index axis) const { return spread_[axis]; }

 private:
  const double* base_;
  Index rows_;
  Index m_;
  std::vector<double> principal_;  ///< Z·axes, whose columns are orthogonal.
  Square axes_;
  std::array<double, kMaxDim> spread_{};  ///< The squared lengths of those columns.
};

}  // namespace kendall_ext
