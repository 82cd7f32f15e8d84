#pragma once
#include <span>
#include <vector>

#include "geometry/point3.hpp"
#include "geometry/shape_space.hpp"
#include "linalg/panel_matrix.hpp"
#include "morphometrics/sliding_layout.hpp"

namespace kendall_ext {

/// The criterion as a quadratic form yᵀAy in a preshape y that faces the mean, with
/// A = B + weight·(I − SSᵀ). B is the mean's bending matrix, or zero for the Procrustes criterion.
/// S spans the similarities of the mean, so the second term is the squared Procrustes distance.
///
/// All specimens share it, so it acts on a batch of them in one matrix product.
class SlidingEnergy {
 public:
  /// The arguments of one specimen, each row-major (k, m).
  struct Operand {
    const double* in;
    double* out;
    const Point3* directions;  ///< Of its sliders, in the frame of the mean.
  };

  /// @param mean a preshape.
  SlidingEnergy(const SlidingLayout& layout, const SlidingOptions& options,
                std::vector<double> mean, Runner& runner);

  [[nodiscard]] const SlidingLayout& layout() const { return layout_; }
  [[nodiscard]] const ShapeSpace& space() const { return space_; }
  [[nodiscard]] const double* mean() const { return mean_.data(); }
  [[nodiscard]] bool bends() const { return bending_.size() > 0; }

  /// A small multiple of A's least stiffness, which makes its equations definite.
  [[nodiscard]] double damping() const;

  /// The rough cost of one product for one specimen, for Runner.
  [[nodiscard]] double flops() const;

  /// out = A·in
  void apply(std::span<const Operand> batch, Buffer& scratch, Runner& runner) const;

  /// out ≈ the moves of the sliders that the forces `in` would cause. Other rows are left alone.
  void precondition(std::span<const Operand> batch, Buffer& scratch, Runner& runner) const;

 private:
  void find_similarities();
  [[nodiscard]] Buffer slider_stiffness(const Buffer& bending) const;

  const SlidingLayout& layout_;
  ShapeSpace space_;
  std::vector<double> mean_;
  double weight_ = 1;
  std::vector<double> similarities_;  // Orthonormal rows.
  PanelMatrix bending_;
  PanelMatrix compliance_;  // The inverse of slider_stiffness.
};

}  // namespace kendall_ext
