#pragma once
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/linear_algebra.hpp"
#include "kendall_ext/means.hpp"

// Principal geodesic analysis (Fletcher, Lu, Pizer and Joshi 2004).

namespace kendall_ext {

enum class PgaMethod {
  tangent,  ///< PCA of the logarithms at the Fréchet mean μ.
  /// Each direction in turn maximises the summed squared distance from μ of the shapes' nearest
  /// points on Exp_μ(span of the directions so far). A direction climbs from the tangent one to a
  /// local maximum, or to an edge at which the nearest point of a remote shape jumps.
  exact,
};

struct PgaOptions {
  Index n_components = 0;  ///< 0 keeps all: n − 1 or the dimension of shape space, if that is less.
  PgaMethod method = PgaMethod::tangent;
  MeanOptions search = {};  ///< For the mean, and for each exact direction.
  LinearAlgebra algebra = {};
};

/// A non-owning view of a fitted model.
struct PgaBasis {
  ShapesView mean;        ///< One preshape.
  ShapesView components;  ///< Orthonormal tangent vectors at the mean.
  PgaMethod method = PgaMethod::tangent;
  bool allow_reflection = false;
};

/// Each component's sign makes the training score of the largest magnitude positive.
struct PgaResult {
  Index k = 0;
  Index m = 0;
  Index n_components = 0;
  PgaMethod method = PgaMethod::tangent;
  bool allow_reflection = false;
  std::vector<double> mean = {};        ///< (k, m)
  std::vector<double> components = {};  ///< (n_components, k, m)
  std::vector<double> scores = {};      ///< (n, n_components)
  /// What each component adds to the summed squared distance from the mean, over n − 1.
  std::vector<double> explained_variance = {};
  double total_variance = 0;
  int n_iter = 0;  ///< Of the longest search.
  bool converged = false;

  [[nodiscard]] PgaBasis basis() const {
    return {
        {mean.data(), 1, k, m}, {components.data(), n_components, k, m}, method, allow_reflection};
  }
};

/// @throws std::invalid_argument if the shapes do not vary or have too few components.
[[nodiscard]] PgaResult fit_pga(ShapesView shapes, const PgaOptions& options = {},
                                const Execution& execution = {});

/// The (n, n_components) coordinates of the shapes' logarithms, or of their nearest points.
void pga_scores(const PgaBasis& basis, ShapesView shapes, std::span<double> out,
                const Execution& execution = {});

/// The (n, k, m) preshapes Exp_μ(Σ score·component) for (n, n_components) scores.
void pga_shapes(const PgaBasis& basis, std::span<const double> scores, std::span<double> out,
                const Execution& execution = {});

}  // namespace kendall_ext
