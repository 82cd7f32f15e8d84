#include "kendall_ext/linear_model.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stats/hypothesis.hpp"
#include "stats/joint_permutations.hpp"
#include "stats/linear_fit.hpp"
#include "stats/tangent_sample.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

struct Outcome {
  NullDistribution null;
  ErrorStratum stratum;
};

/// Finds the rows that are independent under a hypothesis, and tests it on those.
class Tester {
 public:
  /// @param n_tests how many will be made, for the progress.
  Tester(const LinearFit& fit, const AnovaOptions& options, Index n_tests,
         const DenseAlgebra& algebra, Runner& runner)
      : fit_(fit),
        algebra_(algebra),
        runner_(runner),
        draws_{options.n_permutations, options.seed, 1 / static_cast<double>(n_tests)},
        // Whitening has averaged the groups already.
        units_(fit.is_whitened() ? std::span<const Index>() : fit.design().groups, fit.rows().rows),
        negligible_(kNoVariation * fit.total_ss()) {
    check_permutations(options.n_permutations, 1);
  }

  /// @param subspace in the model's coordinates.
  [[nodiscard]] Outcome operator()(const Basis& subspace, std::optional<Index> error_term,
                                   Cells cells, std::string_view name) const {
    if (error_term) return {against_term(subspace, *error_term, name), ErrorStratum::error_term};
    const Basis& model = fit_.model();
    Hypothesis hypothesis{.rows = fit_.rows(),
                          .tested = subspace.within(model, algebra_),
                          .nuisance = subspace.complement(runner_).within(model, algebra_),
                          .negligible = negligible_};
    if (fit_.is_whitened()) {
      hypothesis.intercept.assign(model[0], model[1]);
      hypothesis.spreads = Spreads::modelled;
    } else {
      hypothesis.cells = cells;
    }
    if (units_.count() == model.length()) {
      return {permute_residuals(std::move(hypothesis), draws_, algebra_, runner_),
              ErrorStratum::residuals};
    }
    if (units_.count() < 3) fail_too_few_groups(name);
    if (lies_between_units(hypothesis.tested)) {
      return {on_unit_means(hypothesis, name), ErrorStratum::between_groups};
    }
    return {flip_units(hypothesis, units_, draws_, algebra_, runner_), ErrorStratum::within_groups};
  }

  [[nodiscard]] std::vector<NullDistribution> operator()(
      std::span<const Contrast> contrasts) const {
    std::vector<Basis> directions;
    bool are_alike = !fit_.is_whitened() && units_.count() == fit_.model().length();
    for (const Contrast& contrast : contrasts) {
      directions.push_back(fit_.contrast_subspace(contrast.weights));
      are_alike = are_alike && !contrast.error_term && contrast.weights[0] == 0;
    }
    if (are_alike) return permute_jointly(fit_, directions, draws_, algebra_, runner_);
    std::vector<NullDistribution> tests(contrasts.size());
    for (std::size_t t = 0; t < tests.size(); ++t) {
      tests[t] = (*this)(directions[t], contrasts[t].error_term, {}, "a comparison").null;
    }
    return tests;
  }

 private:
  [[noreturn]] void fail_too_few_groups(std::string_view name) const {
    fail("The specimens form only ", units_.count(), " group(s) of related ones, too few to test ",
         name, " in this model.");
  }

  /// Means lose what varies within units, and signs are weak with few units in a cell. So means
  /// are used where they keep nearly all of the subspace.
  [[nodiscard]] bool lies_between_units(const Basis& tested) const {
    constexpr double kNearlyAll = 0.8;
    double kept = 0;
    for (Index j = 0; j < tested.rank(); ++j) {
      for (Index u = 0; u < units_.count(); ++u) {
        double sum = 0;
        for (const Index i : units_[u]) sum += tested[j][i];
        kept += sum * sum / static_cast<double>(units_[u].size());
      }
    }
    return kept >= kNearlyAll * static_cast<double>(tested.rank());
  }

  [[nodiscard]] NullDistribution on_unit_means(const Hypothesis& whole,
                                               std::string_view name) const {
    const Index n = whole.rows.rows;
    const Index count = units_.count();
    std::vector<Index> unit_of(n);
    std::vector<Index> cells(whole.cells.codes.empty() ? 0 : count);
    Values covariate(whole.cells.covariate.empty() ? 0 : count);
    std::map<Index, Index> renumbered;
    for (Index u = 0; u < count; ++u) {
      for (const Index i : units_[u]) unit_of[i] = u;
      if (!cells.empty()) {
        const Index cell = whole.cells.codes[units_[u][0]];
        cells[u] = renumbered.try_emplace(cell, std::ssize(renumbered)).first->second;
      }
      if (!covariate.empty()) covariate[u] = whole.cells.covariate[units_[u][0]];
    }
    Basis basis(count);
    const auto add_means = [&](const Basis& vectors) {
      for (Index j = 0; j < vectors.rank(); ++j) {
        runner_.checkpoint();
        basis.add_all({row_means({vectors[j], n, 1}, unit_of, count).data(), 1, count});
      }
      return basis.rank();
    };
    const Index first = add_means(whole.nuisance);
    const Index end = add_means(whole.tested);
    if (end == first || end == count) fail_too_few_groups(name);
    const Buffer means = row_means(whole.rows, unit_of, count);
    return permute_residuals({.rows = {means.data(), count, whole.rows.columns},
                              .tested = basis.slice(first, end),
                              .nuisance = basis.slice(0, first),
                              .cells = {cells, covariate},
                              .negligible = negligible_},
                             draws_, algebra_, runner_);
  }

  /// Under the hypothesis, the tested subspace and the error term's hold only random effects and
  /// noise. The orthonormal frame of their sum that is nearest to the error term's cells gives one
  /// row for each cell, adjusted for all else in the model, and keeps both sums of squares.
  [[nodiscard]] NullDistribution against_term(const Basis& subspace, Index error_term,
                                              std::string_view name) const {
    const auto& terms = fit_.design().terms;
    if (error_term < 0 || error_term >= std::ssize(terms) || terms[error_term].cells.empty()) {
      fail("The error term of ", name, " must be the index of a term that has cells.");
    }
    const ModelTerm& error = terms[error_term];
    Basis both = subspace;
    both.add_all(fit_.term_subspace(error_term, SumOfSquares::hierarchical).matrix());
    const Basis vectors = both.within(fit_.model(), algebra_);
    const Index rank = both.rank();

    const Units cells(error.cells, std::ssize(error.cells));
    const Index count = cells.count();
    Values overlaps(rank * count);
    Values intercept(count);
    for (Index c = 0; c < count; ++c) {
      runner_.checkpoint();
      Values indicator(cells.n_specimens());
      for (const Index i : cells[c])
        indicator[i] = error.covariate.empty() ? 1 : error.covariate[i];
      indicator = fit_.to_rows(std::move(indicator));
      intercept[c] = length(indicator.data(), vectors.length());
      for (Index j = 0; j < rank; ++j) {
        overlaps[j * count + c] =
            inner(vectors[j], indicator.data(), vectors.length()) / intercept[c];
      }
    }
    const std::optional<Basis> frame = nearest_orthonormal({overlaps.data(), rank, count});
    if (!frame)
      fail(name, " cannot be tested against ", error.name, ", which does not contain it.");

    const Index p = fit_.rows().columns;
    const Values parts = both.coordinates(fit_.fitted(), algebra_);
    Buffer rows(count * p);
    algebra_.multiply(frame->matrix().transpose(), {parts.data(), rank, p}, rows.data());
    return permute_residuals({.rows = {rows.data(), count, p},
                              .tested = frame->slice(0, subspace.rank()),
                              .nuisance = frame->complement(runner_),
                              .intercept = intercept,
                              .negligible = negligible_},
                             draws_, algebra_, runner_);
  }

  /// (AAᵀ)^(−1/2)·A, unless the rows of A, of length at most 1, are dependent.
  [[nodiscard]] std::optional<Basis> nearest_orthonormal(MatrixView a) const {
    constexpr double kSingular = 1e-6;  // Below it, the result is orthonormal to too few digits.
    const Index rank = a.rows;
    Values gram(rank * rank);
    Values values(rank);
    Values vectors(rank * rank);
    algebra_.multiply(a, a.transpose(), gram.data());
    if (!std::ranges::all_of(gram, [](double v) { return std::isfinite(v); })) return std::nullopt;
    algebra_.eigen({gram.data(), rank, rank}, rank, values.data(), vectors.data());
    if (values.back() < kSingular) return std::nullopt;
    for (Index j = 0; j < rank; ++j) rescale(std::pow(values[j], -0.25), rank, &vectors[j * rank]);
    const MatrixView half{vectors.data(), rank, rank};
    algebra_.multiply(half.transpose(), half, gram.data());
    Values rows(rank * a.columns);
    algebra_.multiply({gram.data(), rank, rank}, a, rows.data());
    return Basis(std::move(rows), a.columns);
  }

  const LinearFit& fit_;
  const DenseAlgebra& algebra_;
  Runner& runner_;
  Draws draws_;
  Units units_;
  double negligible_;
};

}  // namespace

AnovaResult linear_anova(MatrixView responses, const LinearDesign& design,
                         const AnovaOptions& options, const Execution& execution) {
  Runner runner(execution);
  const DenseAlgebra algebra(options.algebra, runner);
  const LinearFit fit(responses, design, algebra, runner);
  const Index n_terms = std::ssize(design.terms);
  const Tester test(fit, options, std::max<Index>(n_terms, 1), algebra, runner);
  AnovaResult result{.residual_df = fit.model().length() - fit.model().rank(),
                     .residual_ss = fit.residual_ss(),
                     .total_ss = fit.total_ss(),
                     .coefficients = fit.coefficients(),
                     .leverages = fit.model().leverages()};
  for (Index t = 0; t < n_terms; ++t) {
    const ModelTerm& term = design.terms[t];
    const Basis subspace = fit.term_subspace(t, options.ss_type);
    const auto [null, stratum] =
        test(subspace, term.error_term, {term.cells, term.covariate}, term.name);
    result.terms.push_back({subspace.rank(), fit.sum_of_squares(subspace), null.f,
                            effect_size(null.observed, null.permuted), null.pvalue(), stratum});
  }
  for (Index t = 0; t < n_terms; ++t) {  // By convention, F divides by the table's own row.
    const std::optional<Index> error = design.terms[t].error_term;
    if (!error) continue;
    TermTest& row = result.terms[t];
    const TermTest& below = result.terms[*error];
    row.f = f_ratio(row.ss, static_cast<double>(row.df), below.ss, static_cast<double>(below.df),
                    kNoVariation * result.total_ss);
  }
  return result;
}

ShapeAnovaResult shape_anova(ShapesView shapes, const LinearDesign& design,
                             const AnovaOptions& options, const MeanOptions& search,
                             const Execution& execution) {
  Runner runner(execution);
  const TangentSample sample(shapes, "X", search, runner);
  return {sample.mean, linear_anova(sample.matrix(), design, options, execution)};
}

std::vector<Comparison> test_contrasts(MatrixView responses, const LinearDesign& design,
                                       std::span<const Contrast> contrasts,
                                       const AnovaOptions& options, const Execution& execution) {
  if (contrasts.empty()) return {};
  require_memory(sizeof(double) * static_cast<double>(contrasts.size()) *
                     static_cast<double>(options.n_permutations),
                 "Keeping n_permutations statistics for each comparison");
  Runner runner(execution);
  const DenseAlgebra algebra(options.algebra, runner);
  const LinearFit fit(responses, design, algebra, runner);
  const Tester test(fit, options, std::ssize(contrasts), algebra, runner);
  return compare_together(test(contrasts));
}

}  // namespace kendall_ext
