#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/linear_algebra.hpp"
#include "kendall_ext/means.hpp"

// Linear models with many responses, such as the Procrustes ANOVA. Sums of squares add up over the
// responses. The tests permute residuals, and are studentised so that specimens may differ in
// spread; docs/linear-models.md gives the statistic.

namespace kendall_ext {

/// Adjacent columns of the design that are tested together.
struct ModelTerm {
  std::string name;  ///< For error messages.
  Index n_columns = 1;
  /// The terms that this one contains, as an interaction contains its main effects.
  std::vector<Index> margins = {};
  /// The random term against which this one is tested, if not against the residuals.
  std::optional<Index> error_term = std::nullopt;
  /// For a term with factors, a code from 0 for each specimen's combination of their levels. An
  /// error term needs them, and the test of any other term is faster with them.
  std::span<const Index> cells = {};
  /// For a term that has a slope in each cell, each specimen's covariate.
  std::span<const double> covariate = {};
};

/// A non-owning description of a model. The intercept is implied.
struct LinearDesign {
  /// (n, c): the columns of the terms, in their order. Sums of squares of type III need factors in
  /// columns whose effects sum to zero.
  MatrixView columns;
  std::vector<ModelTerm> terms = {};
  /// None, or a code from 0 for each specimen, equal for related ones. A term that varies between
  /// these groups is tested on their means, and any other by changing the signs of whole groups.
  std::span<const Index> groups = {};
  /// None, or the covariance between the groups (or the specimens, without groups), such as a
  /// tree's. The model is then fitted to the groups' means by generalised least squares.
  MatrixView covariance = {};
};

/// What a term is adjusted for.
enum class SumOfSquares {
  sequential = 1,    ///< The terms before it.
  hierarchical = 2,  ///< The terms that do not contain it.
  marginal = 3,      ///< All other terms.
};

struct AnovaOptions {
  SumOfSquares ss_type = SumOfSquares::hierarchical;
  Index n_permutations = 999;
  std::uint64_t seed = 0;
  LinearAlgebra algebra = {};
};

/// The variation against which a term was tested.
enum class ErrorStratum { residuals, error_term, between_groups, within_groups };

struct TermTest {
  Index df = 0;
  double ss = 0;
  double f = 0;  ///< The term's mean square over that of its error stratum.
  double z = 0;  ///< The effect size: a standard score among the permutations.
  double pvalue = 1;
  ErrorStratum stratum = ErrorStratum::residuals;
};

struct AnovaResult {
  std::vector<TermTest> terms = {};
  Index residual_df = 0;
  double residual_ss = 0;
  double total_ss = 0;
  std::vector<double> coefficients = {};  ///< (1 + c, p), the intercept first.
  std::vector<double> leverages = {};     ///< Of each specimen, or each group with a covariance.
};

/// Fits and tests a model of (n, p) responses.
/// @throws std::invalid_argument naming the terms, if some are confounded or cannot be tested.
[[nodiscard]] AnovaResult linear_anova(MatrixView responses, const LinearDesign& design,
                                       const AnovaOptions& options = {},
                                       const Execution& execution = {});

struct ShapeAnovaResult {
  MeanResult mean;    ///< The Fréchet mean.
  AnovaResult anova;  ///< Its coefficients are (1 + c, k, m) tangent vectors at the mean.
};

/// linear_anova of the shapes' logarithms at their Fréchet mean.
[[nodiscard]] ShapeAnovaResult shape_anova(ShapesView shapes, const LinearDesign& design,
                                           const AnovaOptions& options = {},
                                           const MeanOptions& search = {},
                                           const Execution& execution = {});

/// The hypothesis that a weighted sum of coefficients is 0, such as a difference of two means.
struct Contrast {
  std::span<const double> weights;  ///< (1 + c)
  std::optional<Index> error_term = std::nullopt;
};

/// One of several tests that are made together.
struct Comparison {
  double z = 0;
  double pvalue = 1;
  /// Bounds the chance of any false rejection among them, by Westfall and Young's step-down method.
  double adjusted_pvalue = 1;
};

[[nodiscard]] std::vector<Comparison> test_contrasts(MatrixView responses,
                                                     const LinearDesign& design,
                                                     std::span<const Contrast> contrasts,
                                                     const AnovaOptions& options = {},
                                                     const Execution& execution = {});

}  // namespace kendall_ext
