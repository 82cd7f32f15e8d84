#pragma once
#include "kendall_ext/clustering.hpp"

namespace kendall_ext {

/// kernel_kmeans on explicit vectors, such as a low-rank approximation of the kernel's space.
/// @param features (n_features, n): one row for each feature.
[[nodiscard]] KMeansResult feature_kmeans(MatrixView features, const KMeansOptions& options = {},
                                          const Execution& execution = {});

}  // namespace kendall_ext
