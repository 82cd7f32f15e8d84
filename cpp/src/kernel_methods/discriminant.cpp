#include "kendall_ext/discriminant.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "kendall_ext/score_model.hpp"
#include "kernel_methods/completions.hpp"
#include "kernel_methods/gaps.hpp"
#include "kernel_methods/softmax.hpp"
#include "linalg/small_products.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"

namespace kendall_ext {
namespace {

using Values = Scratch<double>;
using Kept = std::vector<double>;

// One genuine shape in a hundred is less typical than this, so that calibration hardly changes.
constexpr double kFullyTrusted = 0.01;
// What is left of the model's say for any shape. It decides between classes that are level.
constexpr double kLeastTrust = 1e-6;
constexpr Index kChunkNumbers = 4'000'000;  // Bounds the memory that completions take.

void to_scores(std::span<double> row, double constant) {
  for (double& value : row) {
    value = constant + std::log(std::max(value, std::numeric_limits<double>::min()));
  }
}

/// The least change to some probabilities that leaves none above the winner's: it is pooled with
/// those that are, as in isotonic regression.
void level_with(Index winner, std::span<double> row) {
  Values falling(row.begin(), row.end());
  std::ranges::sort(falling, std::greater{});
  double level = row[winner];
  for (Index i = 0; i < std::ssize(falling) && falling[i] > level; ++i) {
    level += (falling[i] - level) / static_cast<double>(i + 2);
  }
  for (double& value : row) value = std::min(value, level);
  row[winner] = level;
}

/// Copies each row of a table to the place of its specimen, unless `out` is not wanted.
void scatter(const Values& table, std::span<const Index> specimens, std::span<double> out) {
  const Index width = std::ssize(table) / std::ssize(specimens);
  for (Index s = 0; s < std::ssize(specimens) && !out.empty(); ++s) {
    std::copy_n(&table[s * width], width, &out[specimens[s] * width]);
  }
}

Values gathered(ShapesView shapes, std::span<const Index> specimens) {
  Values some;
  some.reserve(specimens.size() * shapes.k * shapes.m);
  for (const Index i : specimens) some.insert(some.end(), shapes[i], shapes[i + 1]);
  return some;
}

/// The first of each `step` rows.
Values every(Index step, const Values& table, Index width) {
  Values rows;
  rows.reserve(table.size() / step);
  for (auto row = table.begin(); row != table.end(); row += step * width) {
    rows.insert(rows.end(), row, row + width);
  }
  return rows;
}

}  // namespace

struct DiscriminantModel::Impl {
  Impl(const DiscriminantParameters& given, const Execution& execution)
      : k(given.centers.k),
        m(given.centers.m),
        n_classes(std::ssize(given.priors)),
        n_variates(std::ssize(given.intercept)),
        kernel(given.kernel),
        expansion(given.centers, kernel, given.coefficients, given.intercept, execution),
        means(given.means.begin(), given.means.end()),
        priors(given.priors.begin(), given.priors.end()),
        confidence(given.confidence),
        completion(given.completion) {
    if (n_classes < 2) fail("priors must have two classes or more.");
    if (n_variates < 1) fail("intercept must have one variate or more.");
    check_size(means.size(), n_classes * n_variates, "means");
    check_finite(means, "means");
    check_non_negative(confidence, "confidence");
    for (const double prior : priors) {
      check_positive(prior, "priors");
      log_priors.push_back(std::log(prior));
    }
    check_positive(static_cast<double>(completion.n_neighbors), "n_neighbors");
    check_non_negative(completion.residual_share, "residual_share");
    const ShapesView known = given.donors.value_or(given.centers);
    check_view(known, "donors");
    check_layout(known, "donors", k, m, "centers");
    donors.assign(known[0], known[known.n]);
    if (given.typicality) {
      check_size(given.typicality->scales.size(), n_classes, "scales");
      typicality.emplace(k, m, *given.typicality,
                         with_equivalence(TypicalityOptions{}, equivalence_of(kernel)));
    }
  }

  [[nodiscard]] ShapesView view(std::span<const double> shapes) const {
    return {shapes.data(), std::ssize(shapes) / (k * m), k, m};
  }

  /// Writes the scores of some variates, and returns the class whose mean is nearest to each row.
  Scratch<Index> score(std::span<const double> variates, std::span<double> out,
                       const Execution& execution) const {
    const Index n = std::ssize(variates) / n_variates;
    closeness({variates.data(), n, n_variates}, {means.data(), n_classes, n_variates}, out,
              execution);
    Scratch<Index> nearest(n);
    for (Index i = 0; i < n; ++i) {
      const std::span row = out.subspan(i * n_classes, n_classes);
      nearest[i] = std::ranges::max_element(row) - row.begin();
      for (Index c = 0; c < n_classes; ++c) row[c] = confidence * row[c] + log_priors[c];
    }
    return nearest;
  }

  /// The label never changes. Shapes from a less careful digitiser are atypical too, and would all
  /// get the most common class.
  void fall_to_priors(std::span<const double> p_values, std::span<double> scores) const {
    for (Index i = 0; i < std::ssize(p_values); ++i) {
      if (p_values[i] >= kFullyTrusted) continue;
      const double trust = p_values[i] / kFullyTrusted;
      const std::span row = scores.subspan(i * n_classes, n_classes);
      const Index winner = std::ranges::max_element(row) - row.begin();
      const double constant = softmax(row);
      Values mixed(n_classes);
      for (Index c = 0; c < n_classes; ++c) mixed[c] = trust * row[c] + (1 - trust) * priors[c];
      level_with(winner, mixed);
      for (Index c = 0; c < n_classes; ++c) row[c] = std::lerp(mixed[c], row[c], kLeastTrust);
      to_scores(row, constant);
    }
  }

  void answer_complete(ShapesView shapes, DiscriminantOutputs out,
                       const Execution& execution) const {
    const bool variates_only = out.scores.empty() && out.typicality.empty();
    const auto room = [&](std::span<double>& wanted, Index width) {
      Buffer own = wanted.empty() ? Buffer::scratch(shapes.n * width) : Buffer();
      if (wanted.empty()) wanted = std::span(own.data(), own.size());
      return own;
    };
    const Buffer variates = room(out.variates, n_variates);
    expansion.evaluate(shapes, out.variates, execution);
    if (variates_only) return;
    const Buffer scores = room(out.scores, n_classes);
    const Scratch<Index> nearest = score(out.variates, out.scores, execution);
    if (!typicality) return;
    const Buffer p_values = room(out.typicality, 1);
    typicality->evaluate(shapes, nearest, out.typicality, execution);
    fall_to_priors(out.typicality, out.scores);
  }

  /// The scores of the mean probabilities of each specimen's completions.
  [[nodiscard]] Values mean_scores(const Values& drawn, const Execution& execution) const {
    const Index rows = view(drawn).n;
    Values variates(rows * n_variates);
    Values scores(rows * n_classes);
    expansion.evaluate(view(drawn), variates, execution);
    score(variates, scores, execution);
    Values result(rows / kCompletions * n_classes);
    for (Index first = 0; first < rows; first += kCompletions) {
      const std::span mean(&result[first / kCompletions * n_classes], n_classes);
      double constant = 0;
      for (Index i = first; i < first + kCompletions; ++i) {
        constant += softmax(std::span(&scores[i * n_classes], n_classes)) / kCompletions;
        add_scaled(1.0 / kCompletions, &scores[i * n_classes], n_classes, mean.data());
      }
      to_scores(mean, constant);
    }
    return result;
  }

  /// Answers for some specimens that are all complete, or all incomplete. Variates and typicality
  /// are those of the best completion.
  void answer_some(ShapesView shapes, std::span<const Index> specimens, bool complete,
                   const DiscriminantOutputs& out, const Execution& execution) const {
    Runner runner(execution);
    const Values drawn = complete ? Values()
                                  : completions(view(donors), shapes, specimens,
                                                equivalence_of(kernel), completion, runner);
    const Values best = complete ? gathered(shapes, specimens) : every(kCompletions, drawn, k * m);
    Values variates(specimens.size() * n_variates);
    Values scores(specimens.size() * n_classes);
    Values p_values(typicality ? specimens.size() : 0);
    answer_complete(view(best), {variates, scores, p_values}, execution);
    if (!complete && !out.scores.empty()) {
      scores = mean_scores(drawn, execution);
      fall_to_priors(p_values, scores);
    }
    scatter(variates, specimens, out.variates);
    scatter(scores, specimens, out.scores);
    scatter(p_values, specimens, out.typicality);
  }

  Index k;
  Index m;
  Index n_classes;
  Index n_variates;
  Kernel kernel;
  KernelExpansion expansion;
  Kept donors;
  Kept means;
  Kept priors;
  Kept log_priors;
  double confidence;
  CompletionOptions completion;
  std::optional<Typicality> typicality;
};

DiscriminantModel::DiscriminantModel(const DiscriminantParameters& parameters,
                                     const Execution& execution)
    : impl_(std::make_shared<const Impl>(parameters, execution)) {}

Index DiscriminantModel::n_classes() const { return impl_->n_classes; }
Index DiscriminantModel::n_variates() const { return impl_->n_variates; }
bool DiscriminantModel::has_typicality() const { return impl_->typicality.has_value(); }
Index DiscriminantModel::numbers_per_shape() const { return 4 * n_classes(); }

void DiscriminantModel::evaluate(ShapesView shapes, const DiscriminantOutputs& out,
                                 const Execution& execution) const {
  const Impl& self = *impl_;
  check_view(shapes, "X");
  check_layout(shapes, "X", self.k, self.m, "the model");
  if (!out.variates.empty()) check_size(out.variates.size(), shapes.n * n_variates(), "variates");
  if (!out.scores.empty()) check_size(out.scores.size(), shapes.n * n_classes(), "scores");
  if (!out.typicality.empty()) {
    check_size(out.typicality.size(), shapes.n, "typicality");
    if (!self.typicality) {
      fail("This model has no typicality, which files of format version 1 lack. Refit it on its ",
           "training shapes.");
    }
  }
  const SplitByGaps gaps = find_gaps(shapes);
  if (gaps.incomplete.empty()) return self.answer_complete(shapes, out, execution);

  if (!gaps.complete.empty()) self.answer_some(shapes, gaps.complete, true, out, execution);
  const Index numbers = self.k * self.m + numbers_per_shape();
  const Index step = std::max<Index>(1, kChunkNumbers / (kCompletions * numbers));
  Runner runner(execution);
  for (std::span left(gaps.incomplete); !left.empty();) {
    const Index count = std::min(step, std::ssize(left));
    self.answer_some(shapes, left.first(count), false, out, execution);
    left = left.subspan(count);
    runner.advance(static_cast<double>(count) / static_cast<double>(gaps.incomplete.size()));
    runner.checkpoint();
  }
}

}  // namespace kendall_ext
