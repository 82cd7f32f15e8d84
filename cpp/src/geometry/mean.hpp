#pragma once
#include <span>

#include "geometry/shape_space.hpp"
#include "kendall_ext/means.hpp"

namespace kendall_ext {

enum class MeanKind {
  frechet,          ///< The least Σ d².
  full_procrustes,  ///< The least Σ sin² d.
  size_and_shape,   ///< The least Σ ‖size·preshape·R − mean‖², in the units of the data.
};

/// The mean of preshapes, as the public functions describe it. Reflections are allowed if they are
/// in shapes.space(); options.allow_reflection is not read.
[[nodiscard]] MeanResult mean_of(const Preshapes& shapes, MeanKind kind,
                                 std::span<const double> weights, const MeanOptions& options,
                                 Runner& runner);

}  // namespace kendall_ext
