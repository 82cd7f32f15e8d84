#pragma once
#include <span>
#include <vector>

#include "geometry/shape_space.hpp"
#include "kendall_ext/typicality.hpp"

namespace kendall_ext {

/// Shorter distances are rounding errors, as among identical specimens, and count as ties.
inline constexpr double kLeastDistance = 1e-2;

/// How many coordinates a shape has: the d of TypicalityParameters.
/// @throws std::invalid_argument for a weight below 0, or an `up` that is no axis.
[[nodiscard]] Index count_coordinates(const ShapeSpace& space);

/// Writes the coordinates that follow the k·m of a shape's turned preshape.
/// @param preshape as it lies, not turned.
void size_and_orientation(const ShapeSpace& space, const double* pole, const double* preshape,
                          Size size, double* out);

/// The Mahalanobis distance of some coordinates from a class. They are overwritten.
/// @param scratch room for as many numbers.
[[nodiscard]] double class_distance(const TypicalityParameters& classes, Index label,
                                    std::span<double> coordinates, double* scratch);

}  // namespace kendall_ext
