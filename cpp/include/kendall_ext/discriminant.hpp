#pragma once
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kendall_ext/kernels.hpp"
#include "kendall_ext/typicality.hpp"

namespace kendall_ext {

/// How missing landmarks are estimated. The defaults are those of files up to format version 2.
struct CompletionOptions {
  Index n_neighbors = 100;  ///< The nearest donors, among which they are regressed on the others.
  /// The factor on the donors' held-out residuals by which the estimate is varied. Probabilities
  /// already allow for the classifier's own errors, which whole residuals would count twice.
  double residual_share = 0.6;
};

/// A fitted ShapeDiscriminant, as views of row-major arrays.
struct DiscriminantParameters {
  ShapesView centers;
  Kernel kernel;                         ///< As returned by fit_kernel.
  std::span<const double> coefficients;  ///< (centers.n, variates)
  std::span<const double> intercept;     ///< (variates)
  std::span<const double> means;         ///< (classes, variates)
  std::span<const double> priors;        ///< (classes), with a sum of 1.
  double confidence = 0;                 ///< The factor on `closeness`.
  /// Without it there is no typicality, and probabilities never fall to the priors.
  std::optional<TypicalityParameters> typicality = std::nullopt;
  /// The shapes from which missing landmarks are estimated, if not the centers.
  std::optional<ShapesView> donors = std::nullopt;
  CompletionOptions completion = {};
};

/// Where to write the answers. Those that are left empty are not computed.
struct DiscriminantOutputs {
  std::span<double> variates = {};    ///< (n, variates)
  std::span<double> scores = {};      ///< (n, classes): log-probabilities, up to a constant a row.
  std::span<double> typicality = {};  ///< (n): the p-value of each shape in its nearest class.
};

/// Classifies shapes, which may have NaN for missing landmarks.
///
/// A class at distance d in the variates has the score log prior − confidence·√(1 + d²). The
/// probabilities of an incomplete shape are averaged over plausible completions. Below a typicality
/// of 0.01 they are mixed with the priors, whose share grows to 1 as the typicality falls to 0.
/// A class that would then overtake the model's choice is levelled with it, so no label changes.
/// A const object may be shared between threads.
class DiscriminantModel {
 public:
  /// Copies what it needs.
  /// @throws std::invalid_argument if the arrays do not fit together.
  explicit DiscriminantModel(const DiscriminantParameters& parameters,
                             const Execution& execution = {});

  [[nodiscard]] Index n_classes() const;
  [[nodiscard]] Index n_variates() const;
  [[nodiscard]] bool has_typicality() const;

  /// About how many doubles evaluate holds for each shape, for callers that cut a large input up.
  [[nodiscard]] Index numbers_per_shape() const;

  /// @throws SpecimenError for a shape with fewer than m + 1 landmarks, or than 3.
  /// @throws std::invalid_argument if typicality is asked of a model without it.
  void evaluate(ShapesView shapes, const DiscriminantOutputs& out,
                const Execution& execution = {}) const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

}  // namespace kendall_ext
