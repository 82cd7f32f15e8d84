#pragma once
#include <span>
#include <vector>

#include "stats/hypothesis.hpp"
#include "stats/linear_fit.hpp"

namespace kendall_ext {

/// What permute_residuals gives for each of many directions, without its F ratio.
///
/// A direction's residuals are those of the whole model plus one outer product. So all directions
/// share a permutation's pass over the rows, which is nearly all of its cost.
/// @param fit of independent rows that are not whitened.
/// @param directions of rank 1, in the model's coordinates, and orthogonal to the intercept.
/// @param draws its progress is that of one direction.
[[nodiscard]] std::vector<NullDistribution> permute_jointly(const LinearFit& fit,
                                                            std::span<const Basis> directions,
                                                            const Draws& draws,
                                                            const DenseAlgebra& algebra,
                                                            Runner& runner);

}  // namespace kendall_ext
