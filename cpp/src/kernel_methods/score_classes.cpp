#include "kernel_methods/score_classes.hpp"

#include <algorithm>
#include <numeric>

#include "linalg/small_products.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

/// For each code, the sum of its specimens' amounts.
Values tally(std::span<const Index> codes, const Values& amounts) {
  const Index n = std::ssize(codes);
  Values totals;
  for (Index i = 0; i < n; ++i) {
    if (codes[i] < 0 || codes[i] >= n) fail("labels and folds must be from 0 to ", n - 1, ".");
    if (codes[i] >= std::ssize(totals)) totals.resize(codes[i] + 1);
    totals[codes[i]] += amounts[i];
  }
  return totals;
}

void scale_to_sum(double sum, Values& values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  rescale(sum / total, std::ssize(values), values.data());
}

}  // namespace

ScoreClasses::ScoreClasses(const ScoreLabels& given)
    : labels(given.labels),
      folds(given.folds),
      weights(given.weights.begin(), given.weights.end()) {
  const Index n = std::ssize(labels);
  check_size(folds.size(), n, "folds");
  const Values ones(n, 1);
  if (weights.empty()) weights = ones;
  check_size(weights.size(), n, "weights");
  for (const double weight : weights) check_positive(weight, "Each weight");
  counts = tally(labels, ones);
  if (size() < 2 || std::ranges::count(counts, 0) > 0)
    fail("labels must use two classes or more, and skip none.");
  scale_to_sum(static_cast<double>(n), weights);
  shares = tally(labels, weights);
  weights_in_class = weights;
  for (Index i = 0; i < n; ++i) weights_in_class[i] *= counts[labels[i]] / shares[labels[i]];
  scale_to_sum(1, shares);
  fold_weights = tally(folds, weights_in_class);

  const Values fold_sizes = tally(folds, ones);
  known_counts.resize(size());
  for (Index i = 0; i < n; ++i) {
    if (counts[labels[i]] <= fold_sizes[folds[i]]) {
      unknown.push_back(i);
      continue;
    }
    known.push_back(i);
    known_shares.push_back(weights[i]);
    ++known_counts[labels[i]];
  }
  if (known.empty()) {
    fail("Each class has only one specimen or one group, so none can be held out. ",
         "ShapeKNeighborsClassifier(1) needs no more than that.");
  }
  scale_to_sum(1, known_shares);
}

}  // namespace kendall_ext
