#include <algorithm>
#include <cmath>

#include "kendall_ext/covariation.hpp"
#include "stats/centred_block.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

/// The singular values come from their squares, so any below this share of the first are noise.
constexpr double kLeastSingularValue = 1e-6;

/// Writes the unit axes along which the rows covary most with each row of `others`, which holds
/// scores of the other block, and returns the rows' own scores, (count, n).
Values follow(MatrixView rows, const Values& others, const DenseAlgebra& algebra, Values& axes) {
  const Index p = rows.columns;
  const Index count = std::ssize(others) / rows.rows;
  axes.resize(count * p);
  algebra.multiply({others.data(), count, rows.rows}, rows, axes.data());
  for (Index j = 0; j < count; ++j) rescale(1 / length(&axes[j * p], p), p, &axes[j * p]);
  Values scores(others.size());
  algebra.multiply({axes.data(), count, p}, rows.transpose(), scores.data());
  return scores;
}

}  // namespace

PlsFit fit_pls(const BlockView& x, const BlockView& y, const PlsOptions& options,
               const Execution& execution) {
  if (options.n_components < 0) fail("n_components must not be negative.");
  Runner runner(execution);
  const DenseAlgebra algebra(options.algebra, runner);
  CentredBlock first(x, "X", equivalence_of(options), runner);
  CentredBlock second(y, "y", equivalence_of(options), runner);
  check_paired(first, second, "y");
  first.ignore_sliding(runner);
  second.ignore_sliding(runner);

  const Condensed short_x(first.matrix(), algebra);
  const Condensed short_y(second.matrix(), algebra);
  const MatrixView a = short_x.matrix();
  const MatrixView b = short_y.matrix();
  const Index n = a.rows;
  Buffer cross(a.columns * b.columns);
  algebra.multiply(a.transpose(), b, cross.data());
  const double total = inner(cross.data(), cross.data(), cross.size());
  constexpr double kRounding = 1e-28;  // The square of a correlation that is rounding error.
  if (total <= kRounding * first.sum_of_squares() * second.sum_of_squares()) {
    fail("X and y do not covary at all, so they have no axes.");
  }

  const Index most = std::min(a.columns, b.columns);
  const Index wanted = options.n_components == 0 ? most : std::min(options.n_components, most);
  const GramSpectrum spectrum = algebra.gram_spectrum({cross.data(), a.columns, b.columns}, wanted);
  const double least = kLeastSingularValue * kLeastSingularValue * spectrum.values[0];
  const Index count = std::ranges::count_if(spectrum.values, [&](double v) { return v > least; });
  if (count < options.n_components) {
    fail("n_components is ", options.n_components, ", but X and y covary along only ", count,
         " pairs of axes.");
  }

  PlsFit fit;
  Values s(count * n);
  algebra.multiply({spectrum.vectors.data(), count, most}, (spectrum.of_rows ? a : b).transpose(),
                   s.data());
  Values t = spectrum.of_rows ? follow(second.matrix(), s, algebra, fit.y.weights) : s;
  s = follow(first.matrix(), t, algebra, fit.x.weights);
  if (!spectrum.of_rows) t = follow(second.matrix(), s, algebra, fit.y.weights);

  const auto df = static_cast<double>(n - 1);
  for (Index j = 0; j < count; ++j) {
    const double* own = &s[j * n];
    const double* other = &t[j * n];
    const auto magnitude = [](double value) { return std::abs(value); };
    const double sign = *std::ranges::max_element(own, own + n, {}, magnitude) < 0 ? -1 : 1;
    const auto finish = [&](PlsAxes& axes, const CentredBlock& block, const double* scores) {
      const Index p = block.matrix().columns;
      rescale(sign, p, &axes.weights[j * p]);
      axes.deviations.push_back(std::ldexp(length(scores, n) / std::sqrt(df), block.exponent()));
    };
    finish(fit.x, first, own);
    finish(fit.y, second, other);
    const double product = inner(own, other, n);
    fit.singular_values.push_back(std::ldexp(product / df, first.exponent() + second.exponent()));
    fit.shares.push_back(product * product / total);
    fit.correlations.push_back(std::min(product / (length(own, n) * length(other, n)), 1.0));
  }
  fit.x.mean = first.base();
  fit.y.mean = second.base();
  fit.converged = first.converged() && second.converged();
  return fit;
}

}  // namespace kendall_ext
