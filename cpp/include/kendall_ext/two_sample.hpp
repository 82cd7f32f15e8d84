#pragma once
#include <cstdint>
#include <span>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/kernels.hpp"
#include "kendall_ext/linear_algebra.hpp"

namespace kendall_ext {

/// All but mmd compare mean shapes, in the tangent space at the pooled Fréchet mean. There the
/// samples have sizes a + b = N, mean difference d, covariances S₁ and S₂, and pooled covariance S,
/// of rank p. Inverses are pseudo-inverses. Only welch and james allow the samples to differ
/// in spread; james permutes specimens that are first brought to one distance from the rest.
enum class TwoSampleMethod {
  goodall,    ///< (ab/N)·‖d‖²/tr S
  hotelling,  ///< (ab/N)·dᵀS⁻¹d·(N − p − 1)/((N − 2)p)
  james,      ///< dᵀ(S₁/a + S₂/b)⁻¹d
  mmd,        ///< The unbiased squared maximum mean discrepancy (Gretton and others 2012).
  welch,      ///< ‖d‖²/(tr S₁/a + tr S₂/b), or goodall if a sample has one specimen.
};

struct TwoSampleOptions {
  TwoSampleMethod method = TwoSampleMethod::welch;
  Index n_permutations = 9999;
  std::uint64_t seed = 0;
  /// Its allow_reflection holds for every method, and the rest for mmd. An unset gamma is taken
  /// from the pooled shapes.
  Kernel kernel = {};
  LinearAlgebra algebra = {};
  /// None, or a code from 0 for each specimen of x and then of y, equal for related specimens. A
  /// group counts once in each sample, by its mean. One that is in both is a pair, and is only ever
  /// swapped.
  std::span<const Index> groups = {};
};

struct TwoSampleResult {
  double statistic = 0;    ///< Infinite if the samples differ where neither varies.
  double pvalue = 1;       ///< (b + 1)/(B + 1), where b of B permutations reach the statistic.
  bool converged = false;  ///< Whether the pooled mean was found.
};

/// A permutation test of whether two samples of shapes come from one population.
/// @throws std::invalid_argument if there are too few specimens or they do not vary.
[[nodiscard]] TwoSampleResult two_sample_test(ShapesView x, ShapesView y,
                                              const TwoSampleOptions& options = {},
                                              const Execution& execution = {});

}  // namespace kendall_ext
