#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/means.hpp"

// Geodesic regression (Fletcher 2013; for several covariates, Kim and others 2014). The model is
// shape = Exp(intercept, Σⱼ (covariateⱼ − its meanⱼ)·slopeⱼ). Covariates are row-major (n, p).

namespace kendall_ext {

struct RegressionOptions {
  Index n_permutations = 0;  ///< For the p-value.
  std::uint64_t seed = 0;
  MeanOptions search = {};
  std::span<const Index> groups = {};  ///< Of related specimens, as in LinearDesign.
};

/// A non-owning view of a fitted model.
struct RegressionModel {
  ShapesView intercept;  ///< One preshape.
  ShapesView slopes;     ///< p tangent vectors at the intercept.
  std::span<const double> covariate_mean;
};

struct RegressionResult {
  Index k = 0;
  Index m = 0;
  std::vector<double> intercept = {};  ///< (k, m), facing the first specimen.
  /// (p, k, m). A covariate that is constant or determined by earlier ones has slope 0.
  std::vector<double> slopes = {};
  std::vector<double> covariate_mean = {};
  double r_squared = 0;  ///< 1 − Σ d²(shape, fitted) / Σ d²(shape, Fréchet mean).
  /// Of all covariates together, by the test of linear_model.hpp in the tangent space at the mean.
  std::optional<double> pvalue = std::nullopt;
  int n_iter = 0;
  bool converged = false;

  [[nodiscard]] RegressionModel model() const {
    return {{intercept.data(), 1, k, m},
            {slopes.data(), std::ssize(covariate_mean), k, m},
            covariate_mean};
  }
};

/// Minimises the summed squared Riemannian distance of the shapes from their fitted values,
/// starting from the linear fit in the tangent space of their mean.
[[nodiscard]] RegressionResult geodesic_regression(std::span<const double> covariates,
                                                   ShapesView shapes,
                                                   const RegressionOptions& options = {},
                                                   const Execution& execution = {});

/// The (n, k, m) fitted preshapes. log_map from these to the observed shapes gives the residuals.
void predict_shapes(const RegressionModel& model, std::span<const double> covariates,
                    std::span<double> out, const Execution& execution = {});

}  // namespace kendall_ext
