#pragma once
#include <vector>

#include "geometry/horizontal.hpp"

namespace kendall_ext {

/// Transports (rows, m) vectors by a Taylor series, from `point` along the geodesic with this unit
/// velocity. They are horizontal and orthogonal to the velocity.
/// @param horizontal that of the point.
/// @return false, with the vectors unchanged, near a collinear shape or if the angle is too large.
[[nodiscard]] bool transport_by_series(const Horizontal& horizontal, const double* point,
                                       const double* velocity, Index rows, Index m, double angle,
                                       std::vector<double>& vectors);

}  // namespace kendall_ext
