#pragma once
#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// Larger coordinates count as infinite, so that sums over a frame cannot overflow.
inline constexpr double kLargestCoordinate = 1e300;

/// Whether a frame, row-major (k, m), has two finite landmarks that differ.
[[nodiscard]] bool is_detected(const double* frame, Index k, Index m);

/// Fills the gaps of a clip whose first and last frames are detected, as clips.hpp describes.
/// @param filled receives the clip without the landmarks that no frame has; (n, k, m) at most.
/// @param track scratch, (n, m).
/// @param seen receives 1 for each landmark that is in `filled`, and 0 for the others; (k).
/// @returns a view of `filled`.
[[nodiscard]] ShapesView bridge_gaps(ShapesView clip, double* filled, double* track, double* seen);

}  // namespace kendall_ext
