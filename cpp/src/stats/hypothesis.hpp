#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "kendall_ext/linear_model.hpp"
#include "stats/projection.hpp"
#include "stats/spread_shrinkage.hpp"

namespace kendall_ext {

/// The null hypothesis that the mean of some rows has no part in a subspace.
struct Hypothesis {
  MatrixView rows;  ///< (n, p)
  Basis tested;
  Basis nuisance;                      ///< Orthogonal to `tested`. The mean may have any part here.
  std::vector<double> intercept = {};  ///< What the constant vector became, if rows were weighted.
  Cells cells = {};
  double negligible = 0;  ///< A sum of squares that is rounding error.
  Spreads spreads = Spreads::unknown;
};

struct Draws {
  Index count;
  std::uint64_t seed;
  double progress;  ///< The share of the call's work.
};

/// A statistic that is about 1 under the null hypothesis, and its permuted values.
struct NullDistribution {
  double observed = 1;
  std::vector<double> permuted = {};
  double f = 0;  ///< The usual F ratio of the same rows.

  [[nodiscard]] double pvalue() const;
};

/// The ratio of two mean squares. A sum of squares up to `negligible` counts as 0, and 0/0 as 0.
[[nodiscard]] double f_ratio(double ss, double df, double error_ss, double error_df,
                             double negligible);

/// Permutes the residuals of independent rows, which may differ in spread.
[[nodiscard]] NullDistribution permute_residuals(Hypothesis hypothesis, const Draws& draws,
                                                 const DenseAlgebra& algebra, Runner& runner);

/// Changes the signs of the residuals of whole units, within which rows may be dependent.
[[nodiscard]] NullDistribution flip_units(const Hypothesis& hypothesis, const Units& units,
                                          const Draws& draws, const DenseAlgebra& algebra,
                                          Runner& runner);

/// The results of tests that shared their permutations.
[[nodiscard]] std::vector<Comparison> compare_together(std::vector<NullDistribution> tests);

}  // namespace kendall_ext
