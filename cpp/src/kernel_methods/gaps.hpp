#pragma once
#include <span>

#include "kendall_ext/kernels.hpp"
#include "support/parallel.hpp"
#include "support/scratch.hpp"

// New shapes with missing landmarks. A landmark is missing if any of its coordinates is NaN.

namespace kendall_ext {

/// The fewest of k landmarks from which a model answers.
[[nodiscard]] Index fewest_visible(Index k, Index m);

/// The specimens of a view, in two lists. Both are empty if no specimen has a gap.
struct SplitByGaps {
  Scratch<Index> complete;
  Scratch<Index> incomplete;  ///< Those that lack the same landmarks come together.
};

/// @throws SpecimenError if there are gaps, and some specimen has infinity or too little to go on.
[[nodiscard]] SplitByGaps find_gaps(ShapesView shapes);

/// The landmarks that specimen i has.
[[nodiscard]] Scratch<Index> visible_landmarks(ShapesView shapes, Index i);

/// Whether some landmarks of specimen i, at least one, all lie at one point.
[[nodiscard]] bool coincide(ShapesView shapes, Index i, std::span<const Index> landmarks);

/// Copies some landmarks of specimen i, and returns the end of the copy.
double* copy_landmarks(ShapesView shapes, Index i, std::span<const Index> landmarks, double* out);

/// Row-major (specimens, n_neighbors), nearest first.
struct VisibleNeighbors {
  Scratch<Index> indices;
  Scratch<double> distances;
};

/// For each of `specimens`, the known shapes that are nearest on the landmarks that it has. A known
/// shape in which those coincide is passed over, and if too few are left the last indices are −1.
[[nodiscard]] VisibleNeighbors nearest_on_visible(ShapesView known, ShapesView shapes,
                                                  std::span<const Index> specimens,
                                                  Index n_neighbors, const DistanceOptions& options,
                                                  Runner& runner);

}  // namespace kendall_ext
