#pragma once
#include <memory>
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// Sliding semilandmarks along each specimen's own curves and surface, until they correspond to
// those of a mean shape. docs/semilandmarks.md describes the method.

namespace kendall_ext {

enum class SlidingCriterion {
  bending,     ///< The bending energy of the thin-plate spline from the mean.
  procrustes,  ///< The Procrustes distance from the mean.
};

struct SlidingOptions {
  /// Sequences of at least three landmarks, in 2-D or 3-D. Those inside a sequence slide. Sequences
  /// that overlap are joined, so rows of (before, slider, after) work in any order and direction.
  std::vector<std::vector<Index>> curves = {};
  std::vector<Index> surface = {};  ///< The landmarks that slide on a surface, in 3-D.
  SlidingCriterion criterion = SlidingCriterion::bending;
  double tol = 1e-4;   ///< Stop when a step changes a shape by less than this Procrustes distance.
  int max_iter = 100;  ///< The most updates of the mean.
  bool allow_reflection = false;  ///< Whether mirror images are one shape.
};

/// A non-owning view of a triangle mesh, in the pose and units of its specimen.
struct MeshView {
  std::span<const double> vertices;  ///< Row-major (vertices, 3).
  std::span<const Index> faces;      ///< Row-major (faces, 3), counting vertices from 0.
};

struct SlidingMean {
  std::vector<double> mean;  ///< Row-major (k, m), centred and of unit size.
  int n_iter = 0;
  bool converged = false;
};

/// The mean of slid specimens, with its semilandmarks spaced as theirs were on average before.
/// @param meshes one for each specimen, or none to interpolate the surfaces from the landmarks.
[[nodiscard]] SlidingMean sliding_mean(ShapesView shapes, const SlidingOptions& options,
                                       std::span<const MeshView> meshes = {},
                                       const Execution& execution = {});

/// Slides specimens against one mean. It is immutable, cheap to copy, and safe to use from several
/// threads.
class Slider {
 public:
  /// @param mean one shape, such as that of sliding_mean.
  Slider(ShapesView mean, const SlidingOptions& options, const Execution& execution = {});

  /// Writes the slid specimens, (n, k, m), each in its own pose and units and with its fixed
  /// landmarks unchanged. No specimen affects another.
  /// @param meshes as for sliding_mean.
  /// @returns the specimens that did not converge.
  [[nodiscard]] std::vector<Index> slide(ShapesView shapes, std::span<double> out,
                                         std::span<const MeshView> meshes = {},
                                         const Execution& execution = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace kendall_ext
