#include "stats/joint_permutations.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "linalg/small_products.hpp"
#include "stats/studentiser.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

/// One direction's test, for which H = uuᵀ.
class Direction {
 public:
  /// @param residuals of the whole model, and `squares` their rows' squared lengths.
  Direction(const Basis& direction, const LinearFit& fit, MatrixView residuals,
            const Values& squares, const LengthNoise& noise, const DenseAlgebra& algebra,
            Runner& runner)
      : effect_(direction.coordinates(fit.fitted(), algebra)), w_(squares) {
    constexpr double kUnused = 1e-20;  // A smaller leverage is rounding error.
    const Basis tested = direction.within(fit.model(), algebra);
    const Index p = residuals.columns;
    const double ss = inner(effect_.data(), effect_.data(), p);
    for (Index i = 0; i < residuals.rows; ++i) {
      const double u = tested[0][i];
      if (u * u < kUnused) continue;
      w_[i] += 2 * u * inner(residuals.data + i * p, effect_.data(), p) + u * u * ss;
      places_.push_back(i);
      leverages_.push_back(u * u);
      unit_variance_ -= u * u * u * u;
    }
    if (fit.residual_ss() + ss <= kNoVariation * fit.total_ss()) return;
    std::vector<Index> identity(residuals.rows);
    std::iota(identity.begin(), identity.end(), Index{0});
    studentiser_.emplace(tested, direction.complement(runner).within(fit.model(), algebra), true,
                         w_, sums(ss, identity.data()), noise(tested[0], effect_.data()),
                         Spreads::unknown, algebra);
  }

  /// The coordinates of the rows along u.
  [[nodiscard]] const Values& effect() const { return effect_; }

  [[nodiscard]] double observed() const { return studentiser_ ? studentiser_->observed() : 1; }
  [[nodiscard]] double permuted(double ss, const Index* order) const {
    return studentiser_ ? studentiser_->permuted(sums(ss, order)) : 1;
  }

 private:
  [[nodiscard]] Studentiser::Sums sums(double ss, const Index* order) const {
    double sum = 0;
    double squares = 0;
    for (std::size_t at = 0; at < places_.size(); ++at) {
      const double part = leverages_[at] * w_[order[places_[at]]];
      sum += part;
      squares += part * part;
    }
    return {ss, sum, (sum * sum - squares) / unit_variance_};
  }

  Values effect_;
  Values w_;
  std::vector<Index> places_;  ///< Where u is not 0: often only the two groups that it compares.
  Values leverages_;
  double unit_variance_ = 1;
  std::optional<Studentiser> studentiser_;  ///< None if nothing is left to permute.
};

/// Those of the widest term, which are the likeliest to make a projection cheap.
Cells widest_cells(const LinearDesign& design) {
  const auto width = [](const ModelTerm& term) { return term.cells.empty() ? 0 : term.n_columns; };
  const auto term = std::ranges::max_element(design.terms, {}, width);
  return term == design.terms.end() ? Cells{} : Cells{term->cells, term->covariate};
}

std::vector<NullDistribution> permute_block(const LinearFit& fit, MatrixView residuals,
                                            std::span<const Basis> directions, const Draws& draws,
                                            const DenseAlgebra& algebra, Runner& runner) {
  const Index n = residuals.rows;
  const Index p = residuals.columns;
  const Index count = std::ssize(directions);
  const Values squares = squared_row_lengths(residuals);
  const LengthNoise noise(residuals, algebra);
  Basis span(fit.model().rank());
  std::vector<Direction> tests;
  for (const Basis& direction : directions) {
    runner.checkpoint();
    span.add_all(direction.matrix());
    tests.emplace_back(direction, fit, residuals, squares, noise, algebra, runner);
  }
  const Index rank = span.rank();
  Values mix(count * rank);  // Each direction in the basis of their span.
  for (Index t = 0; t < count; ++t) {
    for (Index j = 0; j < rank; ++j) {
      mix[t * rank + j] = inner(directions[t][0], span[j], span.length());
    }
  }

  // The basis goes along with the residuals, so that a permutation moves each u too.
  const Basis vectors = span.within(fit.model(), algebra);
  const Index width = p + rank;
  Buffer rows(n * width);
  for (Index i = 0; i < n; ++i) {
    std::copy_n(residuals.data + i * p, p, &rows[i * width]);
    for (Index j = 0; j < rank; ++j) rows[i * width + p + j] = vectors[j][i];
  }
  const Projection projection(vectors, widest_cells(fit.design()), {rows.data(), n, width});
  PermutationPlan plan =
      projection.plan(draws.count, draws.seed, draws.progress * static_cast<double>(count));
  plan.width = count;
  plan.flops += static_cast<double>(count * (2 * rank * width + 4 * n));
  const Shuffle shuffle(n);
  const Values table = permuted_statistics(plan, runner, [&](const PermutationBatch& batch) {
    const std::vector<Index> orders = batch.orders(shuffle);
    Buffer moved(count * width);
    projection.coordinates(orders, {}, [&](Index g, const double* found) {
      simd::routines().product(
          {count, rank, width, mix.data(), rank, 1, found, width, 1, moved.data(), width});
      for (Index t = 0; t < count; ++t) {
        double* own = &moved[t * width];
        add_scaled(inner(own + p, &mix[t * rank], rank), tests[t].effect().data(), p, own);
        batch.statistics[g * count + t] = inner(own, own, p);
      }
    });
    for (Index t = 0; t < count; ++t) {
      for (Index g = 0; g < batch.count; ++g) {
        double& value = batch.statistics[g * count + t];
        value = tests[t].permuted(value, &orders[g * n]);
      }
    }
  });
  std::vector<NullDistribution> nulls(count);
  for (Index t = 0; t < count; ++t) nulls[t] = {tests[t].observed(), column_of(table, count, t)};
  return nulls;
}

}  // namespace

std::vector<NullDistribution> permute_jointly(const LinearFit& fit,
                                              std::span<const Basis> directions, const Draws& draws,
                                              const DenseAlgebra& algebra, Runner& runner) {
  constexpr Index kBlockValues = 1U << 21U;  // Bounds the memory of the directions that are held.
  const Buffer residuals = fit.model().residuals(fit.rows(), algebra);
  const MatrixView rows{residuals.data(), fit.rows().rows, fit.rows().columns};
  const Index size = std::max<Index>(kBlockValues / (rows.rows + rows.columns), 1);
  std::vector<NullDistribution> nulls;
  for (Index first = 0; first < std::ssize(directions); first += size) {
    const auto block = directions.subspan(first, std::min(size, std::ssize(directions) - first));
    std::ranges::move(permute_block(fit, rows, block, draws, algebra, runner),
                      std::back_inserter(nulls));
  }
  return nulls;
}

}  // namespace kendall_ext
