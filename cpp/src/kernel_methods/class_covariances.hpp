#pragma once
#include <optional>
#include <vector>

#include "kendall_ext/typicality.hpp"
#include "linalg/dense_algebra.hpp"

namespace kendall_ext {

using ClassMembers = std::vector<std::vector<Index>>;  ///< The specimens of each class.

/// Training specimens in the coordinates of their own classes.
struct PlacedSpecimens {
  ClassMembers members;
  /// (n, d): a row-major (k, m) shape, and then a few coordinates that are no landmarks.
  std::vector<double> coordinates;
  Index n = 0;
  Index d = 0;
  Index k = 0;
  Index m = 0;
};

/// The classes as `members` alone describe them: everything but the poles and the distances.
///
/// A class has its own covariance, shrunk toward the pooled one. A small class has the pooled one,
/// scaled to its own variance. That choice and the ridge follow the whole training set, so that
/// held-out distances keep one scale.
/// @param whole_ridge that of the whole training set, if `members` are only a part of it.
[[nodiscard]] TypicalityParameters describe_classes(const PlacedSpecimens& training,
                                                    const ClassMembers& members,
                                                    std::optional<double> whole_ridge,
                                                    const DenseAlgebra& algebra);

}  // namespace kendall_ext
