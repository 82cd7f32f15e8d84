#include "kernel_methods/completions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include "geometry/shape_space.hpp"
#include "kernel_methods/gaps.hpp"
#include "linalg/dense_algebra.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Values = Scratch<double>;

// Enough donors for a regression, and few enough for it to follow a curved set of poses.
constexpr Index kLocalDonors = 100;
// The very nearest, which lie amid the others as the specimen does, and so judge a regression.
constexpr Index kJudges = kLocalDonors / 2;
// The ridge strengths to choose from, in units of the visible landmarks' total variance.
constexpr std::array kRidges{100.0, 10.0, 3.0, 1.0, 0.1, 0.01, 0.001};
// In those units, what makes a singular matrix of inner products positive definite: far above its
// rounding errors, and far below the least ridge.
constexpr double kJitter = 1e-12;

/// One specimen and its donors, each with its visible landmarks as a preshape facing the
/// specimen's.
struct Superimposed {
  Values predictors;  ///< A row for each donor and then the specimen: that preshape, and its size.
  Values responses;   ///< A row for each donor: its other landmarks, moved along.
  Size size{};        ///< Of the specimen's visible landmarks.
};

Superimposed superimpose(ShapesView donors, std::span<const Index> nearest, ShapesView specimen,
                         std::span<const Index> visible, std::span<const Index> hidden,
                         Equivalence equivalence) {
  const Index n = std::ssize(nearest);
  const Index m = donors.m;
  const ShapeSpace space{std::ssize(visible), m, equivalence};
  const Index width = space.size() + 1;
  Superimposed result{Values((n + 1) * width), Values(n * hidden.size() * m)};
  Values parts((n + 1) * space.size());
  double* next = parts.data();
  for (const Index i : nearest) next = copy_landmarks(donors, i, visible, next);
  copy_landmarks(specimen, 0, visible, next);
  const Normalizer normalize({parts.data(), n + 1, space.k, m}, "X", false);

  double* target = &result.predictors[n * width];
  result.size = normalize(n, target);
  for (Index i = 0; i < n; ++i) {
    double* preshape = &result.predictors[i * width];
    const Size size = normalize(i, preshape);
    preshape[space.size()] = std::sqrt(equivalence.size_weight) * (size.log() - result.size.log());
    const double* donor = donors[nearest[i]];
    double* others = &result.responses[i * hidden.size() * m];
    for (Index j = 0; j < std::ssize(hidden); ++j) {
      for (Index c = 0; c < m; ++c) {
        const double offset = donor[hidden[j] * m + c] - donor[visible[0] * m + c];
        others[j * m + c] = preshape[c] + std::ldexp(offset, -size.exponent) / size.mantissa;
      }
    }
  }
  Values turns(n * m * m);
  simd::routines().rotations({space.k, m, target, 0, result.predictors.data(), width, n},
                             equivalence.allow_reflection, turns.data());
  for (Index i = 0; i < n; ++i) {
    double* preshape = &result.predictors[i * width];
    double* others = &result.responses[i * hidden.size() * m];
    times_square(preshape, &turns[i * m * m], space.k, m, preshape);
    times_square(others, &turns[i * m * m], std::ssize(hidden), m, others);
  }
  return result;
}

/// Subtracts the mean of the first n rows from all rows, and returns it.
Values remove_mean(Values& table, Index n, Index width) {
  Values mean(width);
  for (Index i = 0; i < n; ++i) {
    add_scaled(1 / static_cast<double>(n), &table[i * width], width, mean.data());
  }
  for (Index at = 0; at < std::ssize(table); at += width) {
    add_scaled(-1, mean.data(), width, &table[at]);
  }
  return mean;
}

/// For a table [A | B] with A + ridge·I = UᵀU, replaces A's upper triangle by U and B by U⁻ᵀB.
void factor_and_solve(Values& table, Index size, double ridge) {
  const Index width = std::ssize(table) / size;
  Scratch<const double*> above(size);
  Values factors(size);
  for (Index j = 0; j < size; ++j) {
    double* row = &table[j * width + j];
    for (Index i = 0; i < j; ++i) {
      above[i] = &table[i * width + j];
      factors[i] = -*above[i];
    }
    simd::routines().add_rows(above.data(), factors.data(), j, width - j, row);
    *row = std::max(*row, 0.0) + ridge;
    rescale(1 / std::sqrt(*row), width - j, row);
  }
}

/// The transpose of a table. If it is wider than long, fewer rows with the same products instead.
Values as_columns(const Values& table, Index rows, double jitter, const DenseAlgebra& algebra) {
  const Index width = std::ssize(table) / rows;
  Values columns(std::min(width, rows) * rows);
  if (width <= rows) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < width; ++j) columns[j * rows + i] = table[i * width + j];
    }
    return columns;
  }
  const MatrixView view{table.data(), rows, width};
  algebra.multiply(view, view.transpose(), columns.data());
  factor_and_solve(columns, rows, jitter);
  for (Index j = 0; j < rows; ++j) std::fill_n(&columns[j * rows], j, 0.0);
  return columns;
}

/// Ridge regression at the strength with the least leave-one-out error. The result has the donors'
/// held-out residuals as its first n rows, and then the specimen's estimate.
Values regress(Values predictors, Values responses, Index n, const DenseAlgebra& algebra) {
  const Index outputs = std::ssize(responses) / n;
  const Index width = std::ssize(predictors) / (n + 1);
  remove_mean(predictors, n, width);
  const Values mean = remove_mean(responses, n, outputs);
  const double variance =  // With a floor for donors that differ only by rounding.
      inner(predictors.data(), predictors.data(), n * width) / static_cast<double>(n) + 1e-20;
  const Values columns = as_columns(predictors, n + 1, kJitter * variance, algebra);

  // For the donors' predictors X and responses Y, and the specimen's x: [XᵀX | XᵀY | Xᵀ x].
  const Index size = std::ssize(columns) / (n + 1);
  const Index step = size + outputs + n + 1;
  const simd::Routines& simd = simd::routines();
  Values system(size * step);
  const double* x = columns.data();
  simd.product({size, n, size, x, n + 1, 1, x, 1, n + 1, system.data(), step});
  simd.product({size, n, outputs, x, n + 1, 1, responses.data(), outputs, 1, &system[size], step});
  for (Index j = 0; j < size; ++j) {
    std::copy_n(x + j * (n + 1), n + 1, &system[j * step + size + outputs]);
  }

  Values solved(system.size());
  Values leverages(n);
  Values table((n + 1) * outputs);
  Values best(table.size());
  double least = std::numeric_limits<double>::infinity();
  for (const double ridge : kRidges) {
    solved = system;
    factor_and_solve(solved, size, ridge * variance);
    const double* whitened = &solved[size + outputs];
    simd.product(
        {n + 1, size, outputs, whitened, 1, step, &solved[size], step, 1, table.data(), outputs});
    std::ranges::fill(leverages, 1 / static_cast<double>(n));
    for (Index j = 0; j < size; ++j) {
      const double* row = whitened + j * step;
      for (Index i = 0; i < n; ++i) leverages[i] += row[i] * row[i];
    }
    for (Index i = 0; i < n; ++i) {
      add_scaled(-1, &responses[i * outputs], outputs, &table[i * outputs]);
      rescale(-1 / std::max(1 - leverages[i], 1e-12), outputs, &table[i * outputs]);
    }
    const double error = inner(table.data(), table.data(), n * outputs);
    if (ridge == kRidges[0] || error < least) {
      least = error;
      std::swap(best, table);
    }
  }
  add_scaled(1, mean.data(), outputs, &best[n * outputs]);
  return best;
}

/// The regression among all n donors, which is more precise where the shapes vary linearly, stacked
/// with that among the nearest. The result is as regress's, but only the residuals of
/// the judges are those of the mixture.
Values stacked_regression(const Superimposed& all, Index n, const DenseAlgebra& algebra) {
  Values wide = regress(all.predictors, all.responses, n, algebra);
  if (n <= kLocalDonors) return wide;
  const Index width = std::ssize(all.predictors) / (n + 1);
  const Index outputs = std::ssize(all.responses) / n;
  Values predictors(all.predictors.begin(), all.predictors.begin() + (kLocalDonors + 1) * width);
  std::copy_n(&all.predictors[n * width], width, &predictors[kLocalDonors * width]);
  Values change = regress(std::move(predictors),
                          {all.responses.begin(), all.responses.begin() + kLocalDonors * outputs},
                          kLocalDonors, algebra);
  const Index judged = kJudges * outputs;
  add_scaled(-1, wide.data(), judged, change.data());
  add_scaled(-1, &wide[n * outputs], outputs, &change[kLocalDonors * outputs]);
  const double squares = inner(change.data(), change.data(), judged);
  const double best = squares > 0 ? -inner(wide.data(), change.data(), judged) / squares : 0;
  const double share = std::clamp(best, 0.0, 1.0);
  add_scaled(share, change.data(), judged, wide.data());
  add_scaled(share, &change[kLocalDonors * outputs], outputs, &wide[n * outputs]);
  return wide;
}

void complete(ShapesView donors, std::span<const Index> nearest, ShapesView specimen,
              Equivalence equivalence, double residual_share, const DenseAlgebra& algebra,
              double* out) {
  const Index n = std::ssize(nearest);
  const Index m = specimen.m;
  const Scratch<Index> visible = visible_landmarks(specimen, 0);
  Scratch<Index> hidden;
  hidden.reserve(specimen.k);
  std::ranges::set_difference(std::views::iota(Index{0}, specimen.k), visible,
                              std::back_inserter(hidden));
  const Superimposed local = superimpose(donors, nearest, specimen, visible, hidden, equivalence);
  const double* preshape = &local.predictors[n * (visible.size() * m + 1)];
  const Values table = stacked_regression(local, n, algebra);
  const Index outputs = std::ssize(hidden) * m;
  for (Index draw = 0; draw < kCompletions; ++draw, out += specimen.k * m) {
    for (Index j = 0; j < std::ssize(visible); ++j) {
      std::copy_n(preshape + j * m, m, out + visible[j] * m);
    }
    const double share = draw == 0 ? 0 : draw % 2 == 0 ? residual_share : -residual_share;
    const double* residual = &table[(draw - 1) / 2 % n * outputs];
    for (Index j = 0; j < outputs; ++j) {
      out[hidden[j / m] * m + j % m] = table[n * outputs + j] + share * residual[j];
    }
    if (equivalence.size_weight > 0) rescale(local.size.value(), specimen.k * m, out);
  }
}

}  // namespace

Values completions(ShapesView donors, ShapesView shapes, std::span<const Index> specimens,
                   Equivalence equivalence, CompletionOptions options, Runner& runner) {
  const Index each = kCompletions * shapes.k * shapes.m;
  Values result(specimens.size() * each);
  const Index count = std::min(options.n_neighbors, donors.n);
  const DistanceOptions metric = with_equivalence(DistanceOptions{Metric::embedding}, equivalence);
  const VisibleNeighbors found =
      nearest_on_visible(donors, shapes, specimens, count, metric, runner);
  const LinearAlgebra built_in;
  const DenseAlgebra algebra(built_in, runner);
  const auto flops = static_cast<double>(10 * count * count * shapes.k * shapes.m);
  runner.parallel_for(std::ssize(specimens), flops, [&](Index s, int) {
    const std::span row(&found.indices[s * count], count);
    const std::span nearest(row.begin(), std::ranges::find(row, -1));
    if (nearest.empty()) {
      fail_specimen("X", specimens[s], "has only landmarks that coincide in the training shapes.");
    }
    complete(donors, nearest, shapes.slice(specimens[s], 1), equivalence, options.residual_share,
             algebra, &result[s * each]);
  });
  return result;
}

}  // namespace kendall_ext
