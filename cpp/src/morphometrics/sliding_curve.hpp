#pragma once
#include <span>
#include <vector>

#include "geometry/point3.hpp"
#include "morphometrics/sliding_layout.hpp"

namespace kendall_ext {

/// In a specimen of unit size, landmarks nearer than this coincide.
inline constexpr double kCoincidentLandmarks = 1e-10;

/// The sliders of one chain, as positions on the polyline through one specimen's landmarks.
class SlidingCurve {
 public:
  /// @param points all the landmarks of the specimen, at unit size.
  /// @throws SpecimenError if the curve has no length, or two neighbours coincide.
  SlidingCurve(const Chain& chain, std::span<const Point3> points, Index specimen);

  /// Moves each slider by a signed arc length, as far as their order allows. `slides` is then left
  /// with the part of each move that was blocked.
  void move(std::span<double> slides);

  /// Writes the position and the unit tangent of each slider. Tangents turn continuously from one
  /// vertex to the next, so that no slider catches on a corner of the polyline.
  /// @param smoothed whether to take the digitising noise out of the positions.
  void locate(bool smoothed, Point3* positions, Point3* tangents);

 private:
  struct Vertex {
    Point3 position;
    Point3 tangent;
    double arc;
    Point3 smoothing = {};  ///< From the vertex to the smoothed curve.
  };

  double fit_parabolas(Index window, std::vector<Vertex>& fitted) const;
  void smooth();

  bool ring_;
  std::vector<Vertex> vertices_;  // One for each landmark of the chain.
  std::vector<double> arcs_;      // Of the sliders. On a ring they may pass its length.
  std::vector<int> segments_;     // Where each slider was last found.
};

}  // namespace kendall_ext
