#pragma once
#include <span>

#include "kendall_ext/kernels.hpp"
#include "kernels/engine.hpp"

// From the public options to what the engine computes.

namespace kendall_ext {

/// Whether the kernel is a function of the distance D, and so has a gamma.
[[nodiscard]] inline bool is_stationary(const Kernel& kernel) {
  return kernel.type == KernelType::gaussian || kernel.type == KernelType::laplacian;
}

/// @throws std::invalid_argument naming a parameter that is out of range.
void check_kernel(const Kernel& kernel);

/// The formula of a checked kernel. A stationary one must have its gamma.
[[nodiscard]] Formula kernel_formula(const Kernel& kernel);

[[nodiscard]] Formula distance_formula(const DistanceOptions& options);

/// The value of the kernel for shape i and itself.
[[nodiscard]] double self_kernel(const Formula& formula, const Records& shapes, Index i);

/// Writes kernel(x, x) for each shape, for a kernel from fit_kernel.
void kernel_diagonal(ShapesView shapes, const Kernel& kernel, std::span<double> out,
                     const Execution& execution = {});

/// Whether fitting this kernel to n shapes computes all their D², which are then worth keeping.
[[nodiscard]] bool needs_all_pairs(const Kernel& kernel, Index n);

/// fit_kernel for such a kernel, which also writes the (n, n) matrix of D² as accurately as the
/// fitted kernel needs it.
[[nodiscard]] Kernel fit_with_all_pairs(const Records& shapes, const Kernel& kernel,
                                        double* squared, Runner& runner);

/// fit_kernel on the shapes `ids`, or on all if it is empty.
[[nodiscard]] Kernel fit_kernel(const Records& shapes, std::span<const Index> ids,
                                const Kernel& kernel, Runner& runner);

}  // namespace kendall_ext
