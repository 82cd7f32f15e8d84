#pragma once
#include <memory>
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// Thin-plate splines (Bookstein 1989). The kernel is r³ on a line, r² ln r in a plane, and −r in
// three or more dimensions. A flat or collinear source is treated within its own plane or line.
// Configurations and points are row-major, one to a row, and not transposed.

namespace kendall_ext {

struct SplineOptions {
  /// Source landmarks that coincide cannot go to different targets. False refuses them, and true
  /// sends them to the mean of their targets.
  bool merge_coincident = false;
};

/// The smoothest map that takes each source landmark to its target. It is immutable, cheap to
/// copy, and safe to use from several threads.
class ThinPlateSpline {
 public:
  /// Takes 8k² bytes and k³/3 operations, and then keeps only O(k) numbers.
  /// @param source, target (k, m) each.
  ThinPlateSpline(MatrixView source, MatrixView target, const SplineOptions& options = {},
                  const Execution& execution = {});

  /// Writes the images of (n, m) points to `out`, which may be the points' own memory.
  /// @throws std::invalid_argument for a point off the plane or line of a flat source.
  void transform(MatrixView points, std::span<double> out, const Execution& execution = {}) const;

  /// tr YᵀBY for the target Y and the source's bending matrix B, in the units of the data.
  [[nodiscard]] double bending_energy() const;

  /// The number of dimensions that the source spans.
  [[nodiscard]] Index rank() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

struct BendingMatrix {
  std::vector<double> matrix;  ///< B, row-major (k, k).
  Index rank = 0;              ///< The number of dimensions that the source spans.
};

/// The matrix B for which the spline to a target Y has the energy tr YᵀBY, once the (k, m) source
/// is scaled to a root mean square radius of 1.
[[nodiscard]] BendingMatrix bending_matrix(MatrixView source, const Execution& execution = {});

}  // namespace kendall_ext
