#pragma once
#include "kendall_ext/linear_algebra.hpp"
#include "support/parallel.hpp"

namespace kendall_ext {

/// A few leading eigenpairs of a large positive semi-definite matrix, as LinearAlgebra::eigen.
/// @return false, with nothing of use written, if it cannot vouch for them: when they are repeated,
/// or lie too close to the rest for the iteration to pay.
[[nodiscard]] bool lanczos(MatrixView symmetric, Index count, double* values, double* vectors,
                           Runner& runner);

}  // namespace kendall_ext
