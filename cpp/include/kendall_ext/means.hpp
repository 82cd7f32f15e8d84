#pragma once
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// Means of shapes. The search starts at the first specimen of the largest weight and only descends,
// so for widely spread shapes, which can have several local means, it finds one of them.

namespace kendall_ext {

struct MeanOptions {
  double tol = 1e-10;  ///< Stop below this gradient norm, in radians.
  int max_iter = 1000;
  bool allow_reflection = false;  ///< Whether mirror images are one shape.
};

struct MeanResult {
  /// Row-major (k, m), centred, and turned to face the first specimen of non-zero weight.
  std::vector<double> mean;
  int n_iter = 0;
  bool converged = false;
};

/// The unit-size shape with the least weighted sum of squared Riemannian distances.
/// @param weights one for each specimen, or none.
[[nodiscard]] MeanResult frechet_mean(ShapesView shapes, std::span<const double> weights = {},
                                      const MeanOptions& options = {},
                                      const Execution& execution = {});

/// The mean of generalised Procrustes analysis; `align` superimposes specimens on it.
/// @param scale true gives the unit-size full Procrustes mean, which has the least Σ sin² d.
/// False gives the size-and-shape mean in the units of the data, with tol relative to their size.
[[nodiscard]] MeanResult procrustes_mean(ShapesView shapes, bool scale = true,
                                         std::span<const double> weights = {},
                                         const MeanOptions& options = {},
                                         const Execution& execution = {});

}  // namespace kendall_ext
