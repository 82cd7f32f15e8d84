#pragma once
#include <array>
#include <string_view>
#include <vector>

#include "linalg/cholesky.hpp"
#include "linalg/small_products.hpp"

namespace kendall_ext {

/// Checks that a view is a row-major table of finite points.
void check_points(MatrixView points, std::string_view name);

/// What all thin-plate splines from one source share: its kernels and its affine functions.
///
/// It works in local coordinates: centred, on the source's principal axes, and in units of its
/// root mean square radius. Only the first rank() of them count.
class SplineBasis {
 public:
  /// In local units, landmarks nearer than this coincide.
  static constexpr double kCoincident = 1e-6;

  SplineBasis(MatrixView source, std::string_view name);

  [[nodiscard]] Index k() const { return k_; }
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] double radius() const { return radius_; }

  /// Writes all m local coordinates of a point, `step` apart.
  void to_local(const double* point, Index step, double* out) const;

  /// The kernel of landmark j at points whose local coordinates are rows, `step` apart.
  void kernel(Index j, const double* points, Index step, Index count, double* out) const;

  /// The first landmark that coincides with j, which is j itself unless an earlier one does.
  [[nodiscard]] Index first_twin(Index j) const;

  /// The coefficients of the splines through some (count, k) values: for each, k weights of the
  /// kernels, a constant and rank() slopes.
  [[nodiscard]] std::vector<double> coefficients(const double* values, Index count,
                                                 Runner& runner) const;

  /// As kendall_ext::bending_matrix.
  [[nodiscard]] Buffer bending_matrix(Runner& runner) const;

 private:
  void find_axes(std::vector<double>& centred);
  void squared_distances(Index j, const double* points, Index step, Index count, double* out) const;
  void remove_affine(double* values) const;
  [[nodiscard]] Cholesky factor(Runner& runner) const;

  Index k_;
  Index m_;
  Index rank_ = 0;
  std::string_view name_;
  std::array<double, kMaxDim> centre_{};
  double radius_ = 0;
  Square axes_{};               // One to a column, the longest first.
  std::vector<double> knots_;   // (m, k)
  std::vector<double> affine_;  // (rank + 1, k): an orthonormal basis Q of the affine functions.
};

}  // namespace kendall_ext
