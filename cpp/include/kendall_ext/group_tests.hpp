#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "kendall_ext/linear_model.hpp"

// Permutation tests on rows in groups. They need no design matrix, so groups may be as many as the
// individuals of a study of asymmetry or of measurement error.

namespace kendall_ext {

struct PermutationOptions {
  Index n_permutations = 999;
  std::uint64_t seed = 0;
};

struct Significance {
  double z = 0;  ///< The effect size: a standard score among the permutations.
  double pvalue = 1;
};

/// Whether rows of one group are more alike than rows of different groups.
/// @param groups a code from 0 for each row.
/// @param strata none, or a code from 0 for each row, such as its side or its round of digitising.
///   Their means are removed, and rows are permuted within them.
[[nodiscard]] Significance test_resemblance(MatrixView rows, std::span<const Index> groups,
                                            std::span<const Index> strata = {},
                                            const PermutationOptions& options = {},
                                            const Execution& execution = {});

/// Whether independent rows have a mean other than 0, by changing their signs.
[[nodiscard]] Significance test_zero_mean(MatrixView rows, const PermutationOptions& options = {},
                                          const Execution& execution = {});

/// Whether the same individuals vary more in one respect than in another, by exchanging the two.
/// @param first, second each individual's squared distance from the mean, in either respect.
[[nodiscard]] Significance test_greater_variance(std::span<const double> first,
                                                 std::span<const double> second,
                                                 const PermutationOptions& options = {},
                                                 const Execution& execution = {});

/// Whether groups differ in spread, for the pairs (0, 1), (0, 2), …, (1, 2), ….
/// @param squares the squared lengths of a model's residuals.
/// @param leverages theirs, each below 1.
/// @param groups a code from 0 for each residual, without gaps.
[[nodiscard]] std::vector<Comparison> compare_spreads(std::span<const double> squares,
                                                      std::span<const double> leverages,
                                                      std::span<const Index> groups,
                                                      const PermutationOptions& options = {},
                                                      const Execution& execution = {});

}  // namespace kendall_ext
