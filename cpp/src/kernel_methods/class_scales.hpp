#pragma once
#include <span>
#include <vector>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// A training specimen's distance from a class that was described without its fold.
struct HeldOutDistance {
  double distance = 0;
  Index label = 0;  ///< The class that it was measured from.
  Index fold = 0;
};

/// Rescales the classes' covariances so that their median held-out distances agree, and returns the
/// distances on that scale, rising. A few stray members inflate a covariance, and its class would
/// then accept shapes that are far from all its ordinary members.
/// @param scales each class's factor on its covariance, which is updated.
[[nodiscard]] std::vector<double> equalize_classes(std::span<const HeldOutDistance> held_out,
                                                   std::span<double> scales);

}  // namespace kendall_ext
