#pragma once
#include <memory>
#include <optional>
#include <span>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// Positive definite kernels on the invariant vectors ρ. D² is ‖Δρ‖² plus the terms for size
/// and orientation.
enum class KernelType {
  gaussian,    ///< exp(−gamma·D²)
  laplacian,   ///< exp(−gamma·D)
  linear,      ///< ⟨ρ,ρ′⟩ / divisor
  polynomial,  ///< (⟨ρ,ρ′⟩ + coef0)^degree / divisor
};

struct Kernel {
  KernelType type = KernelType::gaussian;
  /// Unset means "scale": 1/mean D² over pairs of reference shapes (laplacian: its square root).
  std::optional<double> gamma = std::nullopt;
  int degree = 3;
  double coef0 = 1.0;
  bool allow_reflection = false;  ///< Whether mirror images are one shape.
  double size_weight = 0.0;       ///< Adds size_weight·(Δ log centroid size)² to D².
  /// Unset means 1 in kernel_matrix, and the training variance in estimators.
  std::optional<double> divisor = std::nullopt;
  /// Adds orientation_weight·‖Z − W‖² to D², for the preshapes Z and W as they lie.
  double orientation_weight = 0.0;
  /// The vertical axis. If set, only that coordinate counts in the orientation term.
  std::optional<int> up = std::nullopt;
};

enum class Metric {
  riemannian,          ///< The geodesic distance d.
  full_procrustes,     ///< sin d, and 1 past π/2.
  partial_procrustes,  ///< 2 sin(d/2).
  embedding,           ///< ‖Δρ‖.
};

struct DistanceOptions {
  Metric metric = Metric::riemannian;
  bool allow_reflection = false;
};

/// Fills in gamma and divisor from training shapes, as every estimator does. The means are over
/// all n² ordered pairs up to n = 1024, and over a fixed sample that includes every shape beyond.
/// @throws std::invalid_argument if a value is needed and the shapes do not vary.
[[nodiscard]] Kernel fit_kernel(ShapesView shapes, const Kernel& kernel,
                                const Execution& execution = {});

/// The (x.n, y.n) kernel matrix, within 1e-10. An unset gamma is taken from y.
void kernel_matrix(ShapesView x, ShapesView y, const Kernel& kernel, std::span<double> out,
                   const Execution& execution = {});

/// The exactly symmetric (x.n, x.n) kernel matrix, at half the work.
void kernel_matrix(ShapesView x, const Kernel& kernel, std::span<double> out,
                   const Execution& execution = {});

/// The (x.n, y.n) distances, within 1e-11.
void pairwise_distances(ShapesView x, ShapesView y, const DistanceOptions& options,
                        std::span<double> out, const Execution& execution = {});

/// The exactly symmetric (x.n, x.n) distances, with a zero diagonal.
void pairwise_distances(ShapesView x, const DistanceOptions& options, std::span<double> out,
                        const Execution& execution = {});

/// The distance from x[i] to y[i], within 1e-13. A side with one shape is paired with every
/// shape of the other.
void distance(ShapesView x, ShapesView y, const DistanceOptions& options, std::span<double> out,
              const Execution& execution = {});

/// The function x ↦ Σⱼ kernel(x, centersⱼ)·coefficientsⱼ + intercept, with several outputs.
/// It never holds the kernel matrix. A const object may be shared between threads.
class KernelExpansion {
 public:
  /// @param kernel as returned by fit_kernel.
  /// @param coefficients row-major (centers.n, intercept.size()).
  KernelExpansion(ShapesView centers, const Kernel& kernel, std::span<const double> coefficients,
                  std::span<const double> intercept, const Execution& execution = {});

  [[nodiscard]] Index n_outputs() const;

  /// Writes (shapes.n, n_outputs()) values.
  void evaluate(ShapesView shapes, std::span<double> out, const Execution& execution = {}) const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

}  // namespace kendall_ext
