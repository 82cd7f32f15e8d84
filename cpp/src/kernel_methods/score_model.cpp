#include "kendall_ext/score_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "linalg/dense_algebra.hpp"
#include "linalg/small_products.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

constexpr double kLeastConfidence = 1e-6;  // Probabilities are then the priors, to rounding.
// Meaningless labels gain about this much log-likelihood from tuning and from the fitted
// confidence: a unit for each, as in Akaike's criterion.
constexpr double kGainByLuck = 2;
constexpr int kNewtonSteps = 60;  // Enough for bisection alone to exhaust a double.

// Holding a specimen out lowers the score of its own class, a bias that new specimens lack. With
// many small classes, plain LDA would mistake that bias for class differences. So the class means
// are shrunk toward their ideal places by pseudo-observations, more of them the larger the bias,
// and the covariance toward a multiple of the identity. For large classes this extra shrinkage
// fades, and one pseudo-observation is left.
constexpr double kSmallClass = 15;  // The mean class size up to which the shrinkage is at its full.
constexpr double kCovariancePseudoCount = 9;     // With the one that always counts, ten specimens.
constexpr double kMeanPseudoCountPerBias = 0.5;  // For each unit of squared bias over variance.
constexpr double kLeastVariancePerBias = 0.25;   // No direction is narrower than half the bias.

void fill_closeness(MatrixView points, MatrixView means, const DenseAlgebra& algebra, double* out) {
  const auto squared = [](MatrixView view, Index i) {
    return inner(view.data + i * view.columns, view.data + i * view.columns, view.columns);
  };
  algebra.multiply(points, means.transpose(), out);
  Values norms(means.rows);
  for (Index j = 0; j < means.rows; ++j) norms[j] = squared(means, j);
  for (Index i = 0; i < points.rows; ++i, out += means.rows) {
    const double own = squared(points, i);
    for (Index j = 0; j < means.rows; ++j) {
      out[j] = -std::sqrt(1 + std::max(own + norms[j] - 2 * out[j], 0.0));
    }
  }
}

/// The labels of a sample, and what holding out each specimen's fold leaves of its class.
struct Classes : ScoreLabels {
  explicit Classes(const ScoreLabels& given) : ScoreLabels(given) {
    const Index n = std::ssize(labels);
    check_size(folds.size(), n, "folds");
    const auto tally = [n](std::span<const Index> codes) {
      Values totals;
      for (const Index code : codes) {
        if (code < 0 || code >= n) fail("labels and folds must be from 0 to ", n - 1, ".");
        totals.resize(std::max(std::ssize(totals), code + 1));
        ++totals[code];
      }
      return totals;
    };
    counts = tally(labels);
    fold_sizes = tally(folds);
    if (size() < 2 || std::ranges::count(counts, 0) > 0)
      fail("labels must use two classes or more, and skip none.");
    shares = counts;
    rescale(1 / static_cast<double>(n), size(), shares.data());
    known_counts.resize(size());
    for (Index i = 0; i < n; ++i) {
      if (left(i) <= 0) continue;
      known.push_back(i);
      ++known_counts[labels[i]];
    }
    if (known.empty()) {
      fail("Each class has only one specimen or one group, so none can be held out. ",
           "ShapeKNeighborsClassifier(1) needs no more than that.");
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(counts); }
  [[nodiscard]] double left(Index i) const { return counts[labels[i]] - fold_sizes[folds[i]]; }

  [[nodiscard]] double small_class_weight() const {
    const double mean_size = static_cast<double>(labels.size()) / static_cast<double>(size());
    return std::pow(std::min(1.0, kSmallClass / mean_size), 2);
  }

  /// Score b of a perfect member of class a: high on its own score alone.
  [[nodiscard]] double ideal(Index a, Index b) const { return (a == b ? 1 : 0) - shares[b]; }

  Values counts;
  Values shares;
  Values fold_sizes;
  std::vector<Index> known;  ///< The others' scores come from a model that never saw their class.
  Values known_counts;
};

/// Removes from the classes' sums of scores each direction in which they point away from their own
/// class. Only the bias of holding out does that, and there new specimens may not vary at all.
void drop_reversed(Values& sums, const Classes& classes, const DenseAlgebra& algebra) {
  const Index c = classes.size();
  const auto unit = [&](Index a, Index b) {
    return std::sqrt(classes.counts[a] * classes.counts[b]);
  };
  Values square(c * c);
  for (Index a = 0; a < c; ++a) {
    for (Index b = 0; b < c; ++b)
      square[a * c + b] = (sums[a * c + b] + sums[b * c + a]) / (2 * unit(a, b));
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
ClassMeans class_means(const Values& scores, double squared_bias, const Classes& classes,
                       const DenseAlgebra& algebra) {
  const Index c = classes.size();
  Values sums(c * c);
  Values fold_sums(classes.fold_sizes.size() * c);
  for (Index i = 0; i < std::ssize(classes.labels); ++i) {
    add_scaled(1, &scores[i * c], c, &sums[classes.labels[i] * c]);
    add_scaled(1, &scores[i * c], c, &fold_sums[classes.folds[i] * c]);
  }
  double along = 0;
  double squared = 0;
  for (Index a = 0; a < c; ++a) {
    for (Index b = 0; b < c && classes.known_counts[a] > 0; ++b) {
      along += sums[a * c + b] * classes.ideal(a, b);
      squared += classes.known_counts[a] * classes.ideal(a, b) * classes.ideal(a, b);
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
  double scatter = 0;
  for (Index i = 0; i < std::ssize(scores); ++i) {
    const Index a = classes.labels[i / c];
    const double deviation = scores[i] - sums[a * c + i % c] / classes.counts[a];
    scatter += deviation * deviation / static_cast<double>(scores.size());
  }
  const double pseudo_count =
      1 + classes.small_class_weight() * (1 + kMeanPseudoCountPerBias * squared_bias /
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
    const double share = 1 / (classes.left(i) + pseudo_count);
    for (Index b = 0; b < c; ++b) {
      const double ideal = slope * classes.ideal(a, b);
      *out++ = chance ? ideal
                      : share * (sums[a * c + b] + pseudo_count * ideal -
                                 fold_sums[classes.folds[i] * c + b]);
    }
  }
  return means;
}

/// @param within the known specimens' scores less their class means, in n_classes rows or more.
Values whitening_of(const Values& within, const Values& means, double squared_bias,
                    const Classes& classes, const DenseAlgebra& algebra) {
  const Index c = classes.size();
  const auto n = static_cast<double>(classes.known.size());
  const double freedom = n - static_cast<double>(c - std::ranges::count(classes.known_counts, 0));
  const GramSpectrum spread = algebra.gram_spectrum({within.data(), std::ssize(within) / c, c}, c);
  // A rare class's score hardly varies, and classes that are single points vary not at all.
  const double variance_per_specimen =
      std::accumulate(spread.values.begin(), spread.values.end(), 0.0) / (freedom * n);
  const double shrinkage =
      variance_per_specimen +
      classes.small_class_weight() *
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

/// Finds the factor on the logits with the least cross-entropy, and its Brier score.
///
/// As in Platt's scaling, some of the labels' weight is spread over all classes, so that perfect
/// separation does not give certainty. With more than half a specimen's worth, a class of one could
/// never outweigh its prior.
/// @param logits (n_classes, known specimens)
/// @return each known specimen's probability of its own class.
Values calibrate(Values logits, const Classes& classes, ScoreModel& model) {
  const Index c = classes.size();
  const Index n = std::ssize(classes.known);
  const auto size = static_cast<double>(n);
  const auto own = [&](Index i) { return classes.labels[classes.known[i]] * n + i; };
  Values best(logits.begin(), logits.begin() + n);
  for (Index a = 1; a < c; ++a) {
    for (Index i = 0; i < n; ++i) best[i] = std::max(best[i], logits[a * n + i]);
  }
  Values& lags = logits;  // How far each lies behind the specimen's best.
  const double doubt = 0.5 / (size + 1);
  double wanted = 0;
  double mean_lag = 0;
  for (Index a = 0; a < c; ++a) {
    for (Index i = 0; i < n; ++i) lags[a * n + i] = best[i] - logits[a * n + i];
    const double mean = std::accumulate(&lags[a * n], &lags[a * n] + n, 0.0) / size;
    wanted += doubt * classes.shares[a] * mean;
    mean_lag += mean / static_cast<double>(c);
  }
  for (Index i = 0; i < n; ++i) wanted += (1 - doubt) * lags[own(i)] / size;

  Values odds(c * n);
  Values moments(3 * n);  // For each specimen, the sums of odds·lag⁰, odds·lag and odds·lag².
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  double& confidence = model.confidence = 1 / std::max(0.5, mean_lag / 6);
  for (int step = 0; step < kNewtonSteps; ++step) {
    const simd::Formula decay{.measure = simd::Measure::gaussian, .gamma = confidence};
    simd::routines().from_squared(lags.data(), c * n, decay, odds.data());
    std::ranges::fill(moments, 0);
    for (Index a = 0; a < c; ++a) {
      rescale(classes.shares[a], n, &odds[a * n]);
      for (Index i = 0; i < n; ++i) {
        const double weighted = odds[a * n + i] * lags[a * n + i];
        moments[i] += odds[a * n + i];
        moments[n + i] += weighted;
        moments[2 * n + i] += weighted * lags[a * n + i];
      }
    }
    double slope = wanted;
    double curvature = 0;
    for (Index i = 0; i < n; ++i) {
      const double expected = moments[n + i] / moments[i];
      slope -= expected / size;
      curvature += (moments[2 * n + i] / moments[i] - expected * expected) / size;
    }
    if (slope * slope <= 1e-10 * curvature || (slope >= 0 && confidence <= kLeastConfidence)) break;
    (slope > 0 ? high : low) = confidence;
    double next = confidence - slope / std::max(curvature, 1e-100);
    if (!(low < next && next < std::min(high, 4 * confidence))) {
      next = std::isinf(high) ? 4 * confidence : low > 0 ? std::sqrt(low * high) : high / 16;
    }
    confidence = std::max(next, kLeastConfidence);
  }
  for (Index a = 0; a < c; ++a) {
    for (Index i = 0; i < n; ++i) odds[a * n + i] /= moments[i];
  }
  Values of_own(n);
  for (Index i = 0; i < n; ++i) of_own[i] = odds[own(i)]--;
  model.loss = inner(odds.data(), odds.data(), c * n) / size;
  return of_own;
}

/// The share of the fitted confidence that luck does not explain, from the log-likelihood that the
/// held-out labels gain over the class shares. It is near 1 but for small, weakly separated
/// samples.
double earned_share(const Values& of_own, const Classes& classes) {
  // The specimens of a single class say nothing about how well classes separate.
  if (classes.size() - std::ranges::count(classes.known_counts, 0) < 2) return 1;
  double gain = 0;
  for (Index i = 0; i < std::ssize(of_own); ++i) {
    // One mislabelled specimen may have a probability that underflows, and must not undo the rest.
    const double ratio = of_own[i] / classes.shares[classes.labels[classes.known[i]]];
    gain += std::log(std::max(ratio, 1 / static_cast<double>(of_own.size())));
  }
  return gain > 0 ? gain / (gain + kGainByLuck) : 0;
}

/// The summed Brier score of some whitened points, whose classes are `labels`.
double brier_sum(const Values& points, std::span<const Index> labels, const ScoreModel& model,
                 const Classes& classes, const DenseAlgebra& algebra) {
  const Index c = classes.size();
  Values odds(points.size());
  fill_closeness({points.data(), std::ssize(labels), c}, {model.means.data(), c, c}, algebra,
                 odds.data());
  for (Index i = 0; i < std::ssize(labels); ++i) {
    const std::span row(&odds[i * c], c);
    const double best = std::ranges::max(row);
    for (Index a = 0; a < c; ++a)
      row[a] = classes.shares[a] * std::exp(model.confidence * (row[a] - best));
    rescale(1 / std::accumulate(row.begin(), row.end(), 0.0), c, row.data());
    row[labels[i]] -= 1;
  }
  return inner(odds.data(), odds.data(), std::ssize(odds));
}

/// @param scores, fitted (n, n_classes)
ScoreModel fit_one(const Values& scores, const Values& fitted, const Classes& classes,
                   const DenseAlgebra& algebra) {
  const Index c = classes.size();
  const Index n = std::ssize(classes.known);
  Values biases = fitted;
  add_scaled(-1, scores.data(), std::ssize(biases), biases.data());
  const double squared_bias = inner(biases.data(), biases.data(), std::ssize(biases)) /
                              static_cast<double>(classes.labels.size());
  const ClassMeans means = class_means(scores, squared_bias, classes, algebra);
  Values known(n * c);
  Values within(std::max(n, c) * c);
  Values apart(n * c);
  for (Index i = 0; i < n; ++i) {
    const Index specimen = classes.known[i];
    for (Index b = 0; b < c; ++b) {
      const double score = known[i * c + b] = scores[specimen * c + b];
      within[i * c + b] = score - means.whole[classes.labels[specimen] * c + b];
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
  const Values of_own = calibrate(std::move(logits), classes, model);

  // Nothing else speaks for a class that cannot be held out, so it must at least find its members.
  Values unseen;
  std::vector<Index> unseen_labels;
  for (Index i = 0; i < std::ssize(classes.labels); ++i) {
    if (classes.left(i) > 0) continue;
    unseen.insert(unseen.end(), &fitted[i * c], &fitted[i * c] + c);
    unseen_labels.push_back(classes.labels[i]);
  }
  if (!unseen.empty())
    model.loss +=
        brier_sum(whiten(unseen), unseen_labels, model, classes, algebra) / static_cast<double>(n);
  model.confidence = std::max(model.confidence * earned_share(of_own, classes), kLeastConfidence);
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
  const Classes classes(labels);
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
