#pragma once
#include <memory>
#include <span>
#include <vector>

#include "geometry/shape_space.hpp"
#include "geometry/surface.hpp"
#include "morphometrics/sliding_curve.hpp"

namespace kendall_ext {

/// The scale and the rotation that superimpose a specimen on the mean.
struct Superimposition {
  double scale = 1;
  std::array<Point3, 3> rotation = {};  ///< Its rows.

  [[nodiscard]] Point3 turn(Point3 v) const {
    return v.x * rotation[0] + v.y * rotation[1] + v.z * rotation[2];
  }
  [[nodiscard]] Point3 turn_back(Point3 v) const {
    return {dot(v, rotation[0]), dot(v, rotation[1]), dot(v, rotation[2])};
  }
};

/// One specimen, with its semilandmarks at some place on its own curves and surface. It works in
/// the frame of its first preshape. Arrays of sliders follow SlidingLayout::sliders.
class SlidingSpecimen {
 public:
  /// @param mesh may be null.
  /// @throws SpecimenError if the specimen or its mesh is unfit.
  SlidingSpecimen(const SlidingLayout& layout, ShapesView shapes, Index index,
                  const MeshView* mesh);

  /// Writes the (k, m) preshape as it is now, turned to face the mean.
  Superimposition superimpose(const ShapeSpace& space, const double* mean, double* out) const;

  /// The tangent of a slider on a curve, or the normal of one on the surface.
  [[nodiscard]] Point3 direction(Index slider) const { return directions_[slider]; }

  /// How far a slider has come.
  [[nodiscard]] Point3 slide(Index slider) const {
    return positions_[slider] - start_[layout_->sliders[slider]];
  }

  /// Moves the sliders by tangent vectors and returns them to their curve or surface. Each vector
  /// is replaced by the part of it that a neighbour or an edge blocked, or by zero.
  void move(std::span<Point3> steps);

  /// Adds the slides to a copy of the specimen's raw coordinates.
  void finish(double* coordinates);

 private:
  void use_mesh(const MeshView& mesh, const double* raw);
  void interpolate_surface();
  void locate_on_curves(bool smoothed);
  void place_on_surface(Index slider, Point3 target);

  const SlidingLayout* layout_;
  Index index_;
  Index n_on_curves_;
  Size size_{};
  bool has_mesh_;
  bool denoised_ = false;      // Whether surface_ is smoother than the one through the landmarks.
  std::vector<Point3> start_;  // All k landmarks.
  std::vector<Point3> positions_;
  std::vector<Point3> directions_;
  std::vector<int> near_;
  std::vector<SlidingCurve> curves_;
  std::unique_ptr<const Surface> surface_;
};

}  // namespace kendall_ext
