#include "svm/variables.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace kendall_ext {
namespace {

/// Marks the `count` unmarked variables with the largest positive violation(i).
template <class Violation>
Index mark_worst(std::vector<char>& marked, Index count, const Violation& violation) {
  // Ties, which all variables are at the start, are broken by a hash, so that the choice is spread
  // over data that come in some order.
  struct Candidate {
    double violation;
    std::uint32_t hash;
    std::uint32_t index;
  };
  std::vector<Candidate> candidates;
  for (std::uint32_t i = 0; i < marked.size(); ++i) {
    const double amount = violation(i);
    if (amount > 0 && !marked[i]) candidates.push_back({amount, i * 2654435761U, i});
  }
  count = std::min(count, std::ssize(candidates));
  std::nth_element(candidates.begin(), candidates.begin() + count, candidates.end(),
                   [](const Candidate& a, const Candidate& b) {
                     return a.violation != b.violation ? a.violation > b.violation
                                                       : a.hash < b.hash;
                   });
  for (Index c = 0; c < count; ++c) marked[candidates[c].index] = 1;
  return count;
}

}  // namespace

Variables::Variables(std::span<const double> target, double kink_epsilon)
    : epsilon(kink_epsilon),
      beta(target.size()),
      lower(target.size()),
      upper(target.size()),
      gradient(round_up(std::ssize(target), simd::kMaxLanes)),
      up(gradient.size(), -kNoRoom),
      down(gradient.size(), kNoRoom) {
  std::ranges::copy(target, gradient.begin());
}

Variables::Variables(const Variables& parent, std::span<const Index> subset)
    : Variables(std::span(parent.gradient).first(subset.size()), parent.epsilon) {
  for (Index i = 0; i < size(); ++i) {
    gradient[i] = parent.gradient[subset[i]];
    beta[i] = parent.beta[subset[i]];
    bound(i, parent.lower[subset[i]], parent.upper[subset[i]]);
  }
}

void Variables::bound(Index i, double lowest, double highest) {
  lower[i] = lowest;
  upper[i] = highest;
  set(i, beta[i]);
}

void Variables::settle() {
  double largest = 0;
  for (const double value : beta) largest = std::max(largest, std::abs(value));
  for (Index i = 0; i < size(); ++i) {
    if (!is_free(i)) continue;
    const double nearest = ceiling(i) - beta[i] < beta[i] - floor(i) ? ceiling(i) : floor(i);
    if (std::abs(nearest - beta[i]) < 1e-13 * largest) set(i, nearest);
  }
}

std::pair<double, double> Variables::extremes() const {
  double highest = -kNoRoom;
  double lowest = kNoRoom;
  for (Index i = 0; i < size(); ++i) {
    highest = std::max(highest, gradient[i] + up[i]);
    lowest = std::min(lowest, gradient[i] + down[i]);
  }
  return {highest, lowest};
}

double Variables::intercept() const {
  double sum = 0;
  Index n_free = 0;
  for (Index i = 0; i < size(); ++i) {
    if (!is_free(i)) continue;
    sum += gradient[i] + up[i];
    ++n_free;
  }
  if (n_free > 0) return sum / static_cast<double>(n_free);
  const auto [highest, lowest] = extremes();
  if (std::isinf(highest)) return lowest;
  return std::isinf(lowest) ? highest : (highest + lowest) / 2;
}

std::vector<Index> active_set(const Variables& variables, const simd::Extremes& extremes) {
  std::vector<Index> active(variables.size());
  Index count = 0;
  for (Index i = 0; i < variables.size(); ++i) {
    const double gradient = variables.gradient[i];
    active[count] = i;
    count += std::max(gradient + variables.up[i] - extremes.lowest,
                      extremes.highest - gradient - variables.down[i]) >= 0;
  }
  active.resize(count);
  return active;
}

std::vector<Index> working_set(const Variables& variables, const simd::Extremes& extremes,
                               std::span<const Index> previous, Index size) {
  std::vector<char> marked(variables.size());
  std::vector<Index> chosen;
  for (const Index i : previous) {
    if (variables.is_free(i)) chosen.push_back(i);
  }
  const Index kept = std::min(size / 2, std::ssize(chosen));
  for (Index c = 0; c < kept; ++c) marked[chosen[c * std::ssize(chosen) / kept]] = 1;
  const Index rising = mark_worst(marked, (size - kept) / 2, [&](Index i) {
    return variables.gradient[i] + variables.up[i] - extremes.lowest;
  });
  mark_worst(marked, size - kept - rising, [&](Index i) {
    return extremes.highest - (variables.gradient[i] + variables.down[i]);
  });
  chosen.clear();
  for (Index i = 0; i < variables.size(); ++i) {
    if (marked[i]) chosen.push_back(i);
  }
  return chosen;
}

}  // namespace kendall_ext
