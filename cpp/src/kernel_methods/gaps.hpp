#pragma once
#include <span>
#include <vector>

#include "kendall_ext/neighbors.hpp"
#include "support/parallel.hpp"

// New shapes with missing landmarks. A landmark is missing if any of its coordinates is NaN.

namespace kendall_ext {

/// The specimens of a view, in two lists. Both are empty if no specimen has a gap.
struct Gaps {
  std::vector<Index> complete;
  std::vector<Index> incomplete;  ///< Those that lack the same landmarks come together.
};

/// @throws SpecimenError if there are gaps, and some specimen has infinity or too little to go on.
[[nodiscard]] Gaps find_gaps(ShapesView shapes);

/// The landmarks that specimen i has.
[[nodiscard]] std::vector<Index> visible_landmarks(ShapesView shapes, Index i);

/// Appends some landmarks of specimen i.
void append_landmarks(ShapesView shapes, Index i, std::span<const Index> landmarks,
                      std::vector<double>& out);

/// For each of `specimens`, the known shapes that are nearest on the landmarks that it has. A known
/// shape in which those coincide is passed over, and if too few are left the last indices are −1.
[[nodiscard]] Neighbors nearest_on_visible(ShapesView known, ShapesView shapes,
                                           std::span<const Index> specimens, Index n_neighbors,
                                           const DistanceOptions& options, Runner& runner);

}  // namespace kendall_ext
