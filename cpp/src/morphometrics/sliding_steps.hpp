#pragma once
#include <span>
#include <vector>

#include "morphometrics/sliding_energy.hpp"
#include "morphometrics/sliding_specimen.hpp"

namespace kendall_ext {

/// Slides a batch of specimens until the energy pulls none of their sliders along its curve or
/// surface, and returns for each whether it got there. They share products, but no numbers.
///
/// Each Gauss–Newton step minimises the energy over the tangent lines and planes, by conjugate
/// gradients, and then returns the points to their curves and surface.
[[nodiscard]] std::vector<bool> relax(std::span<SlidingSpecimen> batch, const SlidingEnergy& energy,
                                      double tol, Runner& runner);

}  // namespace kendall_ext
