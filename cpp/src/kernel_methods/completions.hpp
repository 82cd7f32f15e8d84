#pragma once
#include <span>

#include "kendall_ext/discriminant.hpp"
#include "support/equivalence.hpp"
#include "support/parallel.hpp"
#include "support/scratch.hpp"

// Multiple imputation: what an incomplete shape may look like, judging by the shapes nearest to it.

namespace kendall_ext {

/// For each shape, the best estimate and then 16 pairs that lie on opposite sides of it. Pairs
/// cancel most of the luck of the draw.
inline constexpr Index kCompletions = 33;

/// The completions of each of `specimens`, row-major (specimens, kCompletions, k, m), in a pose of
/// their own. They keep their size only if it counts.
///
/// The nearest donors are superimposed on the visible landmarks, and their other landmarks are
/// regressed on those. The estimate is varied by the leave-one-out residuals of the very nearest.
/// @throws SpecimenError if a specimen's landmarks coincide in every donor.
[[nodiscard]] Scratch<double> completions(ShapesView donors, ShapesView shapes,
                                          std::span<const Index> specimens, Equivalence equivalence,
                                          CompletionOptions options, Runner& runner);

}  // namespace kendall_ext
