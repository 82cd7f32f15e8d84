#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "kendall_ext/phylogeny.hpp"

// Covariation between blocks of landmarks, or between shape and other measurements.

namespace kendall_ext {

/// The directions in which semilandmarks slid. Positions along them depend on all the other
/// landmarks, so the tests ignore them. Leave both members empty if nothing slid.
struct SlidingView {
  std::span<const double> reference;  ///< (k, m): the mean shape, in any pose.
  /// (k, m, m), in that pose: for each landmark, the orthogonal projection that removes its
  /// directions of sliding. It is I − ttᵀ on a curve with the unit tangent t, and I if fixed.
  std::span<const double> projections;
};

/// One set of variables: shapes, which are superimposed on their own, or else a table of numbers.
struct BlockView {
  ShapesView shapes = {};
  MatrixView numbers = {};  ///< (n, q), not transposed. It is read if `shapes` has no data.
  SlidingView sliding = {};
};

struct PlsOptions {
  Index n_components = 0;  ///< 0 asks for every pair of axes that covaries.
  bool allow_reflection = false;
  LinearAlgebra algebra = {};
};

/// One block's part of a fit. It has p = k·m tangent coordinates, or p = q numbers.
struct PlsAxes {
  std::vector<double> mean;        ///< (p): the Fréchet mean, or the mean of the numbers.
  std::vector<double> weights;     ///< (n_components, p), orthonormal.
  std::vector<double> deviations;  ///< (n_components): the standard deviations of the scores.
};

struct PlsFit {
  PlsAxes x;  ///< Each axis has the sign that makes its score of the largest magnitude positive.
  PlsAxes y;
  std::vector<double> singular_values;  ///< The covariance of each pair of scores, falling.
  std::vector<double> shares;           ///< Their squares, over the sum of all squared covariances.
  std::vector<double> correlations;     ///< Of each pair of scores.
  bool converged = false;               ///< Whether the means were found.
};

/// Two-block partial least squares: the singular vectors of the covariance between the blocks.
/// @throws std::invalid_argument if a block does not vary, or too few pairs of axes covary.
[[nodiscard]] PlsFit fit_pls(const BlockView& x, const BlockView& y, const PlsOptions& options = {},
                             const Execution& execution = {});

struct CovariationOptions {
  Index n_permutations = 999;
  std::uint64_t seed = 0;
  bool allow_reflection = false;
  /// None, or a code from 0 to n − 1 for each specimen. Related ones share it, and are averaged.
  std::span<const Index> groups = {};
  /// If it has nodes, the tests use independent contrasts. It cannot be combined with `groups`.
  TreeView tree = {};
  LinearAlgebra algebra = {};
};

struct IntegrationResult {
  double statistic = 0;  ///< r-PLS, the correlation of the first pair of scores.
  double pvalue = 1;
  double z = 0;            ///< The standard score among the permuted values, after Box–Cox.
  bool converged = false;  ///< Whether the means were found.
};

/// A permutation test of whether two blocks covary. Blocks whose semilandmarks slid together covary
/// by construction, so both must then have their `sliding`. For the p-value and z, the rows of the
/// wider block are divided by their spreads, so that noisy specimens do not dominate.
/// @throws std::invalid_argument if a block does not vary or there are fewer than 3 units.
[[nodiscard]] IntegrationResult integration_test(const BlockView& x, const BlockView& y,
                                                 const CovariationOptions& options = {},
                                                 const Execution& execution = {});

struct ModularityResult {
  double statistic = 0;          ///< The covariance ratio CR, averaged over the pairs of modules.
  std::vector<double> pairwise;  ///< CR for the modules (0, 1), (0, 2), …, (1, 2), ….
  double relative = 1;  ///< What is tested: CR without sliding, over its value without modules.
  double pvalue = 1;
  double z = 0;            ///< Negative if the modules covary less than expected.
  bool converged = false;  ///< Whether the mean was found.
};

/// Tests whether modules covary less than the distances between their landmarks explain.
/// docs/covariation.md gives the null model.
/// @param modules a code from 0 for each landmark. Each module needs 2 landmarks.
/// @throws std::invalid_argument if a module does not vary or there are fewer than 3 units.
[[nodiscard]] ModularityResult modularity_test(ShapesView shapes, std::span<const Index> modules,
                                               SlidingView sliding = {},
                                               const CovariationOptions& options = {},
                                               const Execution& execution = {});

}  // namespace kendall_ext
