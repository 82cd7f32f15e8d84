#pragma once
#include <span>

#include "svm/solver.hpp"

namespace kendall_ext {

/// Solves a problem whose variables are all 0, for a caller that wants no more than the solution.
///
/// A large problem is solved with a SingleKernel where it has one. The variables that its error
/// bounds cannot place safely inside their KKT conditions then get their gradients in double
/// precision, and any further steps. So the gap and the intercept are those of the exact kernel,
/// while the gradients of the other variables stay approximate.
[[nodiscard]] SolverReport solve_once(const KernelSource& source, Problem& problem,
                                      const SolverOptions& options, double share,
                                      std::span<double> cache, Runner& runner);

}  // namespace kendall_ext
