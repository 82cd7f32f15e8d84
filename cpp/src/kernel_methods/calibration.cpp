#include "kernel_methods/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/small_products.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

constexpr double kLeastConfidence = 1e-6;  // Probabilities are then the priors, to rounding.
// Meaningless labels gain about this much log-likelihood from tuning and from the fitted
// confidence: a unit for each, as in Akaike's criterion.
constexpr double kGainByLuck = 2;
constexpr int kNewtonSteps = 60;  // Enough for bisection alone to exhaust a double.

/// Kish's effective number of known specimens.
double effective_size(const ScoreClasses& classes) {
  const Values& shares = classes.known_shares;
  return 1 / inner(shares.data(), shares.data(), std::ssize(shares));
}

/// Turns each logit into how far it lies behind the specimen's best.
void to_lags(Values& logits, Index c, Index n) {
  Values best(logits.begin(), logits.begin() + n);
  for (Index a = 1; a < c; ++a) {
    for (Index i = 0; i < n; ++i) best[i] = std::max(best[i], logits[a * n + i]);
  }
  for (Index a = 0; a < c; ++a) {
    for (Index i = 0; i < n; ++i) logits[a * n + i] = best[i] - logits[a * n + i];
  }
}

/// Finds the confidence by Newton's method, and writes the probabilities that it gives.
///
/// As in Platt's scaling, some of the labels' weight is spread over all classes, so that perfect
/// separation does not give certainty. With more than half a specimen's worth, a class of one could
/// never outweigh its prior.
double best_confidence(const Values& lags, const ScoreClasses& classes, Values& odds) {
  const Index c = classes.size();
  const Index n = std::ssize(classes.known);
  const Values& weights = classes.known_shares;
  const double doubt = 0.5 / (effective_size(classes) + 1);
  double wanted = 0;
  double mean_lag = 0;
  for (Index a = 0; a < c; ++a) {
    const double mean = inner(&lags[a * n], weights.data(), n);
    wanted += doubt * classes.shares[a] * mean;
    mean_lag += mean / static_cast<double>(c);
  }
  for (Index i = 0; i < n; ++i)
    wanted += (1 - doubt) * weights[i] * lags[classes.labels[classes.known[i]] * n + i];

  Values moments(3 * n);  // For each specimen, the sums of odds·lag⁰, odds·lag and odds·lag².
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  double confidence = 1 / std::max(0.5, mean_lag / 6);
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
      slope -= weights[i] * expected;
      curvature += weights[i] * (moments[2 * n + i] / moments[i] - expected * expected);
    }
    if (slope * slope <= 1e-10 * curvature || (slope >= 0 && confidence <= kLeastConfidence)) break;
    (slope > 0 ? high : low) = confidence;
    double next = confidence - slope / std::max(curvature, 1e-100);
    if (!(low < next && next < std::min(high, 4 * confidence))) {
      next = std::isinf(high) ? 4 * confidence : low > 0 ? std::sqrt(low * high) : high / 16;
    }
    confidence = std::max(next, kLeastConfidence);
  }
  for (Index i = 0; i < n; ++i) moments[i] = 1 / moments[i];
  for (Index a = 0; a < c; ++a) {
    for (Index i = 0; i < n; ++i) odds[a * n + i] *= moments[i];
  }
  return confidence;
}

/// The share of the fitted confidence that luck does not explain, from the log-likelihood that the
/// held-out labels gain over the class shares. It is near 1 but for small, weakly separated
/// samples.
double earned_share(const Values& of_own, const ScoreClasses& classes) {
  // The specimens of a single class say nothing about how well classes separate.
  if (classes.size() - std::ranges::count(classes.known_counts, 0) < 2) return 1;
  double gain = 0;
  for (Index i = 0; i < std::ssize(of_own); ++i) {
    // One mislabelled specimen may have a probability that underflows, and must not undo the rest.
    const double ratio = of_own[i] / classes.shares[classes.labels[classes.known[i]]];
    gain +=
        classes.known_shares[i] * std::log(std::max(ratio, 1 / static_cast<double>(of_own.size())));
  }
  gain *= effective_size(classes);
  return gain > 0 ? gain / (gain + kGainByLuck) : 0;
}

}  // namespace

Calibration calibrate(Values logits, const ScoreClasses& classes) {
  const Index c = classes.size();
  const Index n = std::ssize(classes.known);
  to_lags(logits, c, n);
  Values errors(c * n);
  Calibration result{best_confidence(logits, classes, errors), 0, Values(n)};
  Values of_own(n);
  for (Index i = 0; i < n; ++i) of_own[i] = errors[classes.labels[classes.known[i]] * n + i]--;
  for (Index a = 0; a < c; ++a) {
    for (Index i = 0; i < n; ++i) result.losses[i] += errors[a * n + i] * errors[a * n + i];
  }
  result.earned = std::max(result.confidence * earned_share(of_own, classes), kLeastConfidence);
  return result;
}

}  // namespace kendall_ext
