#include "kendall_ext/score_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernel_methods/calibration.hpp"
#include "linalg/dense_algebra.hpp"
#include "linalg/small_products.hpp"
#include "support/checks.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

// Holding a specimen out lowers the score of its own class, a bias that new specimens lack. With
// many small classes, plain LDA would mistake that bias for class differences. So the class means
// are shrunk toward their ideal places by pseudo-observations, more of them the larger the bias,
// and the covariance toward a multiple of the identity. For large classes this extra shrinkage
// fades, and one pseudo-observation is left.
constexpr double kSmallClass = 15;  // The mean class size up to which the shrinkage is at its full.
constexpr double kCovariancePseudoCount = 9;     // With the one that always counts, ten specimens.
constexpr double kMeanPseudoCountPerBias = 0.5;  // For each unit of squared bias over variance.
constexpr double kLeastVariancePerBias = 0.25;   // No direction is narrower than half the bias.

double small_class_weight(const ScoreClasses& classes) {
  const double mean_size =
      static_cast<double>(classes.labels.size()) / static_cast<double>(classes.size());
  return std::pow(std::min(1.0, kSmallClass / mean_size), 2);
}

void fill_closeness(MatrixView points, MatrixView means, const DenseAlgebra& algebra, double* out) {
  const auto squared = [](MatrixView view, Index i) {
    return inner(view.data + i * view.columns, view.data + i * view.columns, view.columns);
  };
  algebra.multiply(points, means.transpose(), out);
  Scratch<double> norms(means.rows);
  for (Index j = 0; j < means.rows; ++j) norms[j] = squared(means, j);
  for (Index i = 0; i < points.rows; ++i, out += means.rows) {
    const double own = squared(points, i);
    for (Index j = 0; j < means.rows; ++j) {
      out[j] = -std::sqrt(1 + std::max(own + norms[j] - 2 * out[j], 0.0));
    }
  }
}

/// Removes from the classes' sums of scores each direction in which they point away from their own
/// class. Only the bias of holding out does that, and there new specimens may not vary at all.
void drop_reversed(Values& sums, const ScoreClasses& classes, const DenseAlgebra& algebra) {
  const Index c = classes.size();
  // Without the bias, the sums in these units would be symmetric.
  const auto unit = [&](Index a, Index b) {
    return classes.counts[a] * std::sqrt(classes.shares[b] / classes.shares[a]);
  };
  Values square(c * c);
  for (Index a = 0; a < c; ++a) {
    for (Index b = 0; b < c; ++b)
      square[a * c + b] = (sums[a * c + b] / unit(a, b) + sums[b * c + a] / unit(b, a)) / 2;
  }
  Values values(c);
  Values vectors(c * c);
  algebra.eigen({square.data(), c, c}, c, values.data(), vectors.data());
  for (Index j = 0; j < c; ++j) rescale(std::sqrt(std::max(-values[j], 0.0)), c, &vectors[j * c]);
  const MatrixView reversed{vectors.data(), c, c};
  algebra.multiply(reversed.transpose(), reversed, square.data());
  for (Index a = 0; a < c; ++a) {
    for (Index b = 0; b < c && classes.known_counts[a] > 0; ++b)
      sums[a * c + b] += unit(a, b) * square[a * c + b];
  }
}

struct ClassMeans {
  Values whole;    ///< (n_classes, n_classes)
  Values without;  ///< For each known specimen, that of its class without its fold.
};

/// A class that could not be held out lies at its ideal place, as far as that explains the others.
/// @param squared_bias the mean squared distance between a specimen's fitted and held-out scores.
ClassMeans class_means(const Values& scores, double squared_bias, const ScoreClasses& classes,
                       const DenseAlgebra& algebra) {
  const Index c = classes.size();
  Values sums(c * c);
  Values fold_sums(classes.fold_weights.size() * c);
  for (Index i = 0; i < std::ssize(classes.labels); ++i) {
    add_scaled(classes.weights_in_class[i], &scores[i * c], c, &sums[classes.labels[i] * c]);
    add_scaled(classes.weights_in_class[i], &scores[i * c], c, &fold_sums[classes.folds[i] * c]);
  }
  double along = 0;
  double squared = 0;
  for (Index a = 0; a < c; ++a) {
    for (Index b = 0; b < c && classes.known_counts[a] > 0; ++b) {
      const double weight = classes.shares[a] / classes.counts[a];
      along += weight * sums[a * c + b] * classes.ideal(a, b);
      squared += weight * classes.known_counts[a] * classes.ideal(a, b) * classes.ideal(a, b);
    }
  }
  double slope = along / squared;
  const bool chance = slope <= 1e-14;  // Scores that point the wrong way must not be reversed.
  if (chance) {
    const auto count = static_cast<double>(scores.size());
    const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / count;
    const double variance = inner(scores.data(), scores.data(), std::ssize(scores)) / count;
    slope = std::sqrt(std::max(variance - mean * mean, 1e-28));
  }

  drop_reversed(sums, classes, algebra);
  Values deviation(c);
  double scatter = 0;
  for (Index i = 0; i < std::ssize(classes.labels); ++i) {
    const Index a = classes.labels[i];
    std::copy_n(&scores[i * c], c, deviation.data());
    add_scaled(-1 / classes.counts[a], &sums[a * c], c, deviation.data());
    scatter += classes.weights[i] * inner(deviation.data(), deviation.data(), c);
  }
  scatter /= static_cast<double>(scores.size());
  const double pseudo_count =
      1 + small_class_weight(classes) * (1 + kMeanPseudoCountPerBias * squared_bias /
                                                 (scatter + 1e-6 * squared_bias + 1e-300));

  ClassMeans means{Values(c * c), Values(classes.known.size() * c)};
  for (Index a = 0; a < c; ++a) {
    for (Index b = 0; b < c; ++b) {
      const double ideal = slope * classes.ideal(a, b);
      const double sum = sums[a * c + b];
      const double count = classes.counts[a];
      const double unknown = ideal + std::max(0.0, 1 - slope) * sum / count;
      const double found = classes.known_counts[a] > 0
                               ? (sum + pseudo_count * ideal) / (count + pseudo_count)
                               : unknown;
      means.whole[a * c + b] = chance ? ideal : found;
    }
  }
  double* out = means.without.data();
  for (const Index i : classes.known) {
    const Index a = classes.labels[i];
    const double left = classes.counts[a] - classes.fold_weights[classes.folds[i]];
    const double share = 1 / (left + pseudo_count);
    for (Index b = 0; b < c; ++b) {
      const double ideal = slope * classes.ideal(a, b);
      *out++ = chance ? ideal
                      : share * (sums[a * c + b] + pseudo_count * ideal -
                                 fold_sums[classes.folds[i] * c + b]);
    }
  }
  return means;
}

/// @param within the known specimens' scores less their class means, each times the root of its
/// weight, in n_classes rows or more.
Values whitening_of(const Values& within, const Values& means, double squared_bias,
                    const ScoreClasses& classes, const DenseAlgebra& algebra) {
  const Index c = classes.size();
  const auto n = static_cast<double>(classes.known.size());
  const double freedom = n - static_cast<double>(c - std::ranges::count(classes.known_counts, 0));
  const GramSpectrum spread = algebra.gram_spectrum({within.data(), std::ssize(within) / c, c}, c);
  // A rare class's score hardly varies, and classes that are single points vary not at all.
  const double variance_per_specimen =
      std::accumulate(spread.values.begin(), spread.values.end(), 0.0) / (freedom * n);
  const double shrinkage =
      variance_per_specimen +
      small_class_weight(classes) *
          (kCovariancePseudoCount * variance_per_specimen + kLeastVariancePerBias * squared_bias) +
      1e-8 * inner(means.data(), means.data(), c * c) / static_cast<double>(c * c);
  Values whitening(c * c);
  double left = 0;  // The variance that whitening leaves. Scores sum to 0, so c − 1 axes have any.
  for (Index j = 0; j < c; ++j) {
    const double variance = std::max(spread.values[j], 0.0) / freedom;
    const double scale = 1 / std::sqrt(variance + shrinkage);
    for (Index i = 0; i < c; ++i) whitening[i * c + j] = scale * spread.vectors[j * c + i];
    left += variance * scale * scale / static_cast<double>(c - 1);
  }
  rescale(1 / std::sqrt(std::max(left, 1e-6)), c * c, whitening.data());
  return whitening;
}

/// The Brier scores of some whitened points, whose classes are `labels`.
Values brier_scores(const Values& points, std::span<const Index> labels, const ScoreModel& model,
                    const ScoreClasses& classes, const DenseAlgebra& algebra) {
  const Index c = classes.size();
  Values odds(points.size());
  Values losses;
  fill_closeness({points.data(), std::ssize(labels), c}, {model.means.data(), c, c}, algebra,
                 odds.data());
  for (Index i = 0; i < std::ssize(labels); ++i) {
    const std::span row(&odds[i * c], c);
    const double best = std::ranges::max(row);
    for (Index a = 0; a < c; ++a)
      row[a] = classes.shares[a] * std::exp(model.confidence * (row[a] - best));
    rescale(1 / std::accumulate(row.begin(), row.end(), 0.0), c, row.data());
    row[labels[i]] -= 1;
    losses.push_back(inner(row.data(), row.data(), c));
  }
  return losses;
}

/// @param scores, fitted (n, n_classes)
ScoreModel fit_one(const Values& scores, const Values& fitted, const ScoreClasses& classes,
                   const DenseAlgebra& algebra) {
  const Index c = classes.size();
  const Index n = std::ssize(classes.known);
  Values biases = fitted;
  add_scaled(-1, scores.data(), std::ssize(biases), biases.data());
  const auto size = static_cast<double>(classes.labels.size());
  double squared_bias = 0;
  for (Index i = 0; i < std::ssize(classes.labels); ++i)
    squared_bias += classes.weights[i] / size * inner(&biases[i * c], &biases[i * c], c);
  const ClassMeans means = class_means(scores, squared_bias, classes, algebra);
  Values known(n * c);
  Values within(std::max(n, c) * c);
  Values apart(n * c);
  for (Index i = 0; i < n; ++i) {
    const Index specimen = classes.known[i];
    const double root = std::sqrt(classes.known_shares[i] * static_cast<double>(n));
    for (Index b = 0; b < c; ++b) {
      const double score = known[i * c + b] = scores[specimen * c + b];
      within[i * c + b] = root * (score - means.whole[classes.labels[specimen] * c + b]);
      apart[i * c + b] = score - means.without[i * c + b];
    }
  }
  ScoreModel model;
  model.whitening = whitening_of(within, means.whole, squared_bias, classes, algebra);
  const auto whiten = [&](const Values& rows) {
    Values result(rows.size());
    algebra.multiply({rows.data(), std::ssize(rows) / c, c}, {model.whitening.data(), c, c},
                     result.data());
    return result;
  };
  model.means = whiten(means.whole);
  known = whiten(known);
  apart = whiten(apart);
  Values logits(c * n);
  fill_closeness({model.means.data(), c, c}, {known.data(), n, c}, algebra, logits.data());
  for (Index i = 0; i < n; ++i) {
    logits[classes.labels[classes.known[i]] * n + i] =
        -std::sqrt(1 + inner(&apart[i * c], &apart[i * c], c));
  }
  const Calibration calibration = calibrate(std::move(logits), classes);
  model.confidence = calibration.confidence;
  model.losses.resize(classes.labels.size());
  for (Index i = 0; i < n; ++i) model.losses[classes.known[i]] = calibration.losses[i];

  // Nothing else speaks for a class that cannot be held out, so it must at least find its members.
  if (!classes.unknown.empty()) {
    Values unseen;
    std::vector<Index> labels;
    for (const Index i : classes.unknown) {
      unseen.insert(unseen.end(), &fitted[i * c], &fitted[i * c] + c);
      labels.push_back(classes.labels[i]);
    }
    const Values losses = brier_scores(whiten(unseen), labels, model, classes, algebra);
    for (Index i = 0; i < std::ssize(losses); ++i) model.losses[classes.unknown[i]] = losses[i];
  }
  const double known_weight = classes.weights[classes.known[0]] / classes.known_shares[0];
  rescale(size / known_weight, std::ssize(model.losses), model.losses.data());
  model.loss = inner(model.losses.data(), classes.weights.data(), std::ssize(model.losses)) / size;
  model.confidence = calibration.earned;
  return model;
}

}  // namespace

void closeness(MatrixView points, MatrixView means, std::span<double> out,
               const Execution& execution) {
  if (points.transposed || means.transposed || points.columns != means.columns) {
    fail("points and means must be row-major, with rows of one length.");
  }
  check_size(out.size(), points.rows * means.rows, "out");
  Runner runner(execution);
  fill_closeness(points, means, DenseAlgebra({}, runner), out.data());
}

std::vector<ScoreModel> fit_score_models(std::span<const double> scores,
                                         std::span<const double> fitted, const ScoreLabels& labels,
                                         const LinearAlgebra& algebra, const Execution& execution) {
  const ScoreClasses classes(labels);
  const Index n = std::ssize(labels.labels);
  const Index c = classes.size();
  std::vector<ScoreModel> models(std::ssize(scores) / (n * c));
  const Index count = std::ssize(models);
  check_size(scores.size(), n * count * c, "scores");
  check_size(fitted.size(), n * count * c, "fitted");
  Runner runner(execution);
  // With many classes the threads work inside each fit, and the caller's eigensolver on its own.
  const auto flops = c > kLargeEigenproblem ? 0.0 : static_cast<double>(n * c * (8 * c + 600));
  runner.parallel_for(count, flops, [&](Index table, int) {
    const auto take = [&](std::span<const double> tables) {
      Values own(n * c);
      for (Index i = 0; i < n; ++i) std::copy_n(&tables[(i * count + table) * c], c, &own[i * c]);
      return own;
    };
    models[table] = fit_one(take(scores), take(fitted), classes, DenseAlgebra(algebra, runner));
  });
  return models;
}

}  // namespace kendall_ext
