#pragma once
#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// Mirrors a shape along its first axis, about its centroid, if that brings it nearer to `target`
/// in Procrustes distance. Both are row-major (k, m). Landmarks with NaN are passed over. It
/// allocates nothing.
void match_handedness(const double* target, Index k, Index m, double* shape);

}  // namespace kendall_ext
