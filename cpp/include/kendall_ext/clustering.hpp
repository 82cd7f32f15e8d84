#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/kernels.hpp"
#include "kendall_ext/views.hpp"

namespace kendall_ext {

struct KMeansOptions {
  Index n_clusters = 8;
  int n_init = 10;     ///< Restarts; the one with the least objective is kept.
  int max_iter = 300;  ///< Steps for each restart.
  std::uint64_t seed = 0;
};

struct KMeansResult {
  std::vector<Index> labels;  ///< (n). Every cluster has a member; they are numbered as first met.
  std::vector<double> squared_norms;  ///< (n_clusters): ‖μ‖² of each centre in the kernel's space.
  /// The summed squared distance from the centres at each step of the best restart. It never rises.
  std::vector<double> objective;
  bool converged = false;
};

/// Lloyd's algorithm in the kernel's space, from greedy k-means++ starts. It holds the n×n matrix.
/// The squared distance of x from cluster c is kernel(x, x) − 2·mean kernel(x, members) + ‖μ‖².
/// @param kernel is passed through fit_kernel.
[[nodiscard]] KMeansResult kernel_kmeans(ShapesView shapes, const Kernel& kernel,
                                         const KMeansOptions& options = {},
                                         const Execution& execution = {});

}  // namespace kendall_ext
