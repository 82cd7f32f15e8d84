#include "screening/example_search.hpp"

#include <algorithm>
#include <limits>

namespace kendall_ext {

ExampleSearch::ExampleSearch(const Preshapes& examples, std::span<const std::uint8_t> measured)
    : n_(examples.n()), panels_(round_up(n_, simd::kMaxLanes) * examples.space().size()) {
  std::vector<const double*> starts(n_);
  for (Index e = 0; e < n_; ++e) starts[e] = examples[e];
  simd::routines().pack(starts.data(), n_, examples.space().size(), panels_.data());
  if (std::ranges::find(measured, 0) == measured.end()) return;
  const Index k = examples.space().k;
  measured_.resize(k * n_);
  for (Index e = 0; e < n_; ++e) {
    for (Index j = 0; j < k; ++j) measured_[j * n_ + e] = measured[e * k + j] != 0 ? 1 : 0;
  }
}

Scratch<ExampleSearch::Match> ExampleSearch::nearest(const simd::PartialShape& shape,
                                                     Index count) const {
  const simd::SearchRoutines& simd = simd::search_routines();
  constexpr float kFar = std::numeric_limits<float>::infinity();
  Scratch<Match> matches;
  matches.reserve(std::min(n_, 2 * count));
  Buffer scores = Buffer::scratch(n_);
  simd.partial_distances(shape, panels_.data(), n_, scores.data());

  Scratch<double> trust(measured_.empty() ? 0 : n_);
  Index n_useful = n_;
  if (!trust.empty()) {
    for (const Index j : std::span(shape.order, shape.k).subspan(shape.n_present)) {
      for (Index e = 0; e < n_; ++e) trust[e] += measured_[j * n_ + e];
    }
    const double share = 1 / static_cast<double>(shape.k - shape.n_present);
    for (Index e = 0; e < n_; ++e) {
      trust[e] = (share * trust[e]) * (share * trust[e]);
      scores[e] = trust[e] > 0 ? scores[e] / trust[e] : static_cast<double>(kFar);
    }
    n_useful -= std::ranges::count(trust, 0);
  }

  // Rounding keeps the order of the scores, so a cutoff in single precision loses none of the best.
  Scratch<float> rounded(round_up(n_, simd::kMaxSingleLanes), kFar);
  for (Index e = 0; e < n_; ++e) rounded[e] = std::max(static_cast<float>(scores[e]), 0.0F);
  const float cutoff =
      n_useful > count ? simd.cutoff(rounded.data(), n_, count) : std::numeric_limits<float>::max();
  Scratch<Index> chosen(n_);
  Index n_chosen = 0;
  for (Index e = 0; e < n_; ++e) {
    chosen[n_chosen] = e;
    n_chosen += rounded[e] <= cutoff ? 1 : 0;
  }
  for (const Index e : std::span(chosen).first(n_chosen)) {
    matches.push_back({scores[e], trust.empty() ? 1 : trust[e], e});
  }
  if (n_chosen > count) {
    std::ranges::nth_element(matches, matches.begin() + count, {}, [](const Match& match) {
      return std::pair(match.score, match.example);
    });
    matches.resize(count);
    std::ranges::sort(matches, {}, &Match::example);
  }
  return matches;
}

}  // namespace kendall_ext
