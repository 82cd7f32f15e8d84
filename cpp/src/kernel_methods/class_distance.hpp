#pragma once
#include <span>
#include <vector>

#include "geometry/shape_space.hpp"
#include "kendall_ext/typicality.hpp"

namespace kendall_ext {

/// Writes the k·m + 1 coordinates of a preshape as a member of the class with this pole.
void class_coordinates(const ShapeSpace& space, const double* pole, const double* preshape,
                       Size size, double* out);

/// The Mahalanobis distance of some coordinates from a class. They are overwritten.
/// @param scratch room for as many numbers.
[[nodiscard]] double class_distance(const TypicalityParameters& classes, Index label,
                                    std::span<double> coordinates, double* scratch);

}  // namespace kendall_ext
