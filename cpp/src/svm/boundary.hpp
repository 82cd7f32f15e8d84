#pragma once
#include <span>

#include "svm/solver.hpp"

namespace kendall_ext {

/// The score Σβ·kernel below which about `options.nu` of new specimens fall. Training specimens
/// score higher than new ones, so it is found from solutions without them.
/// @param solver holds the one-class solution, which is lost.
/// @param report gains any of those solves that did not converge.
/// @throws std::invalid_argument if the specimens are all in one group.
[[nodiscard]] double held_out_boundary(Solver& solver, const OneClassOptions& options,
                                       SolverReport& report);

}  // namespace kendall_ext
