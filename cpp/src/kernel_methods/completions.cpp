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

using Values = std::vector<double>;

// Enough donors for a regression, and few enough for it to follow a curved set of poses.
constexpr Index kDonors = 100;
// The ridge strengths to choose from, in units of the visible landmarks' total variance.
constexpr std::array kRidges{100.0, 10.0, 3.0, 1.0, 0.1, 0.01, 0.001};
// A classifier's probabilities already allow for its own errors, and a held-out residual holds the
// regression's error as well as the donor's. Whole residuals would count those twice: on wings,
// fish and hands they leave confidence up to 8 points below accuracy, and none up to 13 above.
constexpr double kResidualShare = 0.6;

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
  Values parts;
  for (const Index i : nearest) append_landmarks(donors, i, visible, parts);
  append_landmarks(specimen, 0, visible, parts);
  const Normalizer normalize({parts.data(), n + 1, space.k, m}, "X", false);

  Superimposed result{Values((n + 1) * width), Values(n * hidden.size() * m)};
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
    Square rotation;
    space.align(target, 0, preshape, 1, preshape, rotation.data());
    times_square(others, rotation.data(), std::ssize(hidden), m, others);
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

/// The principal component scores of the first n rows of a centred table, and of the row after.
struct Components {
  Components(const Values& table, Index n, Index width, const DenseAlgebra& algebra)
      : count(std::min(n, width)), scores((n + 1) * count) {
    const MatrixView all{table.data(), n + 1, width};
    const MatrixView first{table.data(), n, width};
    GramSpectrum spectrum = algebra.gram_spectrum(first, count);
    squares = std::move(spectrum.values);
    Values axes = std::move(spectrum.vectors);
    if (spectrum.of_rows) {
      const Values left = std::exchange(axes, Values(count * width));
      algebra.multiply({left.data(), count, n}, first, axes.data());
      for (Index j = 0; j < count; ++j) {
        const bool is_noise = squares[j] <= 1e-12 * squares[0];
        rescale(is_noise ? 0 : 1 / std::sqrt(squares[j]), width, &axes[j * width]);
      }
    }
    algebra.multiply(all, {axes.data(), count, width, true}, scores.data());
  }

  Index count;
  Values scores;   ///< (n + 1, count)
  Values squares;  ///< Each component's sum of squares.
};

/// Ridge regression at the strength with the least leave-one-out error. The result has the donors'
/// held-out residuals as its first n rows, and then the specimen's estimate.
Values regress(Values predictors, Values responses, Index n, const DenseAlgebra& algebra) {
  const Index width = std::ssize(predictors) / (n + 1);
  const Index outputs = std::ssize(responses) / n;
  remove_mean(predictors, n, width);
  const Values mean = remove_mean(responses, n, outputs);
  const Components components(predictors, n, width, algebra);
  const Index count = components.count;
  Values products(count * outputs);
  algebra.multiply({components.scores.data(), n, count, true}, {responses.data(), n, outputs},
                   products.data());
  const double variance =  // With a floor for donors that differ only by rounding.
      inner(predictors.data(), predictors.data(), n * width) / static_cast<double>(n) + 1e-20;

  Values best;
  double least = std::numeric_limits<double>::infinity();
  Values weights(components.scores.size());
  for (const double ridge : kRidges) {
    for (Index j = 0; j < count; ++j) {
      const double inverse = 1 / (components.squares[j] + ridge * variance);
      for (Index i = 0; i <= n; ++i) {
        weights[i * count + j] = inverse * components.scores[i * count + j];
      }
    }
    Values table((n + 1) * outputs);
    algebra.multiply({weights.data(), n + 1, count}, {products.data(), count, outputs},
                     table.data());
    for (Index i = 0; i < n; ++i) {
      const double leverage = 1 / static_cast<double>(n) +
                              inner(&weights[i * count], &components.scores[i * count], count);
      add_scaled(-1, &responses[i * outputs], outputs, &table[i * outputs]);
      rescale(-1 / std::max(1 - leverage, 1e-12), outputs, &table[i * outputs]);
    }
    const double error = inner(table.data(), table.data(), n * outputs);
    if (best.empty() || error < least) {
      least = error;
      best = std::move(table);
    }
  }
  add_scaled(1, mean.data(), outputs, &best[n * outputs]);
  return best;
}

void complete(ShapesView donors, std::span<const Index> nearest, ShapesView specimen,
              Equivalence equivalence, const DenseAlgebra& algebra, double* out) {
  const Index n = std::ssize(nearest);
  const Index m = specimen.m;
  const std::vector<Index> visible = visible_landmarks(specimen, 0);
  std::vector<Index> hidden;
  std::ranges::set_difference(std::views::iota(Index{0}, specimen.k), visible,
                              std::back_inserter(hidden));
  const Superimposed local = superimpose(donors, nearest, specimen, visible, hidden, equivalence);
  const double* preshape = &local.predictors[n * (visible.size() * m + 1)];
  const Values table = regress(local.predictors, local.responses, n, algebra);
  const Index outputs = std::ssize(hidden) * m;
  for (Index draw = 0; draw < kCompletions; ++draw, out += specimen.k * m) {
    for (Index j = 0; j < std::ssize(visible); ++j) {
      std::copy_n(preshape + j * m, m, out + visible[j] * m);
    }
    const double share = draw == 0 ? 0 : draw % 2 == 0 ? kResidualShare : -kResidualShare;
    const double* residual = &table[(draw - 1) / 2 % n * outputs];
    for (Index j = 0; j < outputs; ++j) {
      out[hidden[j / m] * m + j % m] = table[n * outputs + j] + share * residual[j];
    }
    if (equivalence.size_weight > 0) rescale(local.size.value(), specimen.k * m, out);
  }
}

}  // namespace

Values completions(ShapesView donors, ShapesView shapes, std::span<const Index> specimens,
                   Equivalence equivalence, Runner& runner) {
  const Index count = std::min(kDonors, donors.n);
  const DistanceOptions options = with_equivalence(DistanceOptions{Metric::embedding}, equivalence);
  const Neighbors found = nearest_on_visible(donors, shapes, specimens, count, options, runner);
  const Index each = kCompletions * shapes.k * shapes.m;
  Values result(specimens.size() * each);
  const LinearAlgebra built_in;
  const DenseAlgebra algebra(built_in, runner);
  const auto flops = static_cast<double>(10 * count * count * shapes.k * shapes.m);
  runner.parallel_for(std::ssize(specimens), flops, [&](Index s, int) {
    const std::span row(&found.indices[s * count], count);
    const std::span nearest(row.begin(), std::ranges::find(row, -1));
    if (nearest.empty()) {
      fail_specimen("X", specimens[s], "has only landmarks that coincide in the training shapes.");
    }
    complete(donors, nearest, shapes.slice(specimens[s], 1), equivalence, algebra,
             &result[s * each]);
  });
  return result;
}

}  // namespace kendall_ext
