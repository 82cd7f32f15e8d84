#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/linear_algebra.hpp"

// Shapes of species on a tree, under Brownian motion in the tangent space at their Fréchet mean.
// Time and memory are linear in the number of species.

namespace kendall_ext {

/// A rooted tree with one tip for each specimen. Node 0 is the root, and every other node comes
/// after its parent. No node has just one child, and no path of zero length joins two tips.
struct TreeView {
  std::span<const Index> parents;   ///< For each node; the root's is not read.
  std::span<const double> lengths;  ///< Of the branch above each node; the root's is not read.
  std::span<const Index> tips;      ///< The node of each specimen.
};

struct SignalOptions {
  Index n_permutations = 999;
  std::uint64_t seed = 0;
  bool allow_reflection = false;
  LinearAlgebra algebra = {};
};

struct SignalResult {
  double statistic = 0;    ///< K: about 1 under Brownian motion, and less with less signal.
  double pvalue = 1;       ///< From permuting the shapes among the tips.
  double z = 0;            ///< The standard score among the permuted values, after Box–Cox.
  bool converged = false;  ///< Whether the mean was found.
};

/// The multivariate K. With the tree's covariance C and the residuals E from the generalised
/// least-squares mean, K = ‖E‖²/tr(EᵀC⁻¹E) · (n − 1)/(tr C − n/1ᵀC⁻¹1).
/// @throws std::invalid_argument if the tree is invalid, n < 3 or the shapes do not vary.
[[nodiscard]] SignalResult phylogenetic_signal(ShapesView shapes, TreeView tree,
                                               const SignalOptions& options = {},
                                               const Execution& execution = {});

struct AncestorOptions {
  bool allow_reflection = false;
};

struct Ancestors {
  /// Row-major (count, k, m) preshapes, for the nodes that are not tips, in the tree's order.
  std::vector<double> shapes;
  /// For each, the expected squared Riemannian distance from the true ancestor.
  std::vector<double> variances;
  bool converged = false;  ///< Whether the mean was found.
};

/// The most likely shapes of the ancestors: their conditional means, given the tips.
/// @throws std::invalid_argument if the tree is invalid or the shapes do not vary.
[[nodiscard]] Ancestors ancestral_shapes(ShapesView shapes, TreeView tree,
                                         const AncestorOptions& options = {},
                                         const Execution& execution = {});

}  // namespace kendall_ext
