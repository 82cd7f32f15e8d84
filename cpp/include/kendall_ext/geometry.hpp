#pragma once
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// The geometry of shape space, specimen by specimen. An argument with one specimen is paired with
// every specimen of the others, and n is the largest count. Results are row-major (n, k, m).
//
// A tangent vector at a shape is a (k, m) displacement of its centred, unit-size preshape, in the
// pose in which the shape was given. Where several rotations fit equally well (collinear or
// maximally remote shapes), every function uses the one that `procrustes` returns for that pair.

namespace kendall_ext {

struct AlignOptions {
  bool scale = true;              ///< False keeps each specimen's size.
  bool allow_reflection = false;  ///< Whether mirror images are one shape.
};

/// aligned = scale·x·rotation + translation, for each specimen.
struct ProcrustesFit {
  std::vector<double> aligned;      ///< (n, k, m)
  std::vector<double> rotation;     ///< (n, m, m)
  std::vector<double> scale;        ///< (n), never negative.
  std::vector<double> translation;  ///< (n, m)
  std::vector<double> distance;     ///< (n), Riemannian.
};

/// The least-squares superimposition of x on the target, in the target's position and units.
[[nodiscard]] ProcrustesFit procrustes(ShapesView x, ShapesView target,
                                       const AlignOptions& options = {},
                                       const Execution& execution = {});

/// Centres each shape, scales it to unit size if options.scale, and turns it to face the target.
void align(ShapesView shapes, ShapesView target, const AlignOptions& options, std::span<double> out,
           const Execution& execution = {});

/// The tangent vectors at `base` that point to `shapes`, as long as the Riemannian distance.
/// Between opposite shapes on a line (m = 1) every direction is shortest; the one returned moves
/// the landmark nearest to the centroid.
void log_map(ShapesView base, ShapesView shapes, bool allow_reflection, std::span<double> out,
             const Execution& execution = {});

/// The preshapes reached from `base` along `vectors`. Any part of a vector that only moves,
/// resizes or turns the base is dropped first.
void exp_map(ShapesView base, ShapesView vectors, std::span<double> out,
             const Execution& execution = {});

/// The preshapes at times t on the shortest path from x (t = 0) to y (t = 1), in the pose of x.
void geodesic(ShapesView x, ShapesView y, std::span<const double> t, bool allow_reflection,
              std::span<double> out, const Execution& execution = {});

/// Carries tangent vectors at x along the shortest path to y, and gives them in the pose of y.
/// Vectors are first cleaned as in exp_map. If x is symmetric under some turns (collinear in 3-D),
/// the part of a vector that merely turns the path about x is dropped too.
void parallel_transport(ShapesView vectors, ShapesView x, ShapesView y, bool allow_reflection,
                        std::span<double> out, const Execution& execution = {});

}  // namespace kendall_ext
