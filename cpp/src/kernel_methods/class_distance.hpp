#pragma once
#include <span>
#include <vector>

#include "geometry/shape_space.hpp"
#include "kendall_ext/typicality.hpp"

namespace kendall_ext {

/// Shorter distances are rounding errors, as among identical specimens, and count as ties.
inline constexpr double kLeastDistance = 1e-2;

/// The coordinate that follows the k·m of a shape's preshape.
[[nodiscard]] double size_coordinate(Equivalence equivalence, Size size);

/// The Mahalanobis distance of some coordinates from a class. They are overwritten.
/// @param scratch room for as many numbers.
[[nodiscard]] double class_distance(const TypicalityParameters& classes, Index label,
                                    std::span<double> coordinates, double* scratch);

}  // namespace kendall_ext
