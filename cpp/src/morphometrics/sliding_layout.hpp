#pragma once
#include <vector>

#include "kendall_ext/sliding.hpp"

namespace kendall_ext {

/// A longest run of landmarks that slide along one curve, between two that do not slide along it.
struct Chain {
  /// The sliders, and one more landmark at each end. A ring has its last slider and its first
  /// there.
  std::vector<Index> landmarks;
  bool ring = false;  ///< Whether it closes on itself without a fixed landmark.

  [[nodiscard]] Index n_sliders() const { return std::ssize(landmarks) - 2; }
};

/// Which landmarks slide, and where. It does not depend on how the curves were written down.
struct SlidingLayout {
  /// @throws std::invalid_argument naming a bad index.
  SlidingLayout(const SlidingOptions& options, Index n_landmarks, Index n_dim);

  Index k;
  Index m;
  std::vector<Chain> chains;
  std::vector<Index> surface;
  std::vector<Index> sliders;  ///< Those of the chains in turn, and then those of the surface.
};

}  // namespace kendall_ext
