#include "morphometrics/sliding_layout.hpp"

#include <algorithm>
#include <array>

#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Neighbours = std::array<Index, 2>;  // The lower index first.
constexpr Neighbours kNone = {-1, -1};

void check_index(Index landmark, Index k, const std::string& name) {
  if (landmark < 0 || landmark >= k) {
    fail(Parameter{name}, " has the index ", landmark, ", but the landmarks count from 0 to ",
         k - 1, ".");
  }
}

std::vector<Neighbours> neighbours_of(const std::vector<std::vector<Index>>& curves, Index k) {
  std::vector<Neighbours> neighbours(k, kNone);
  for (Index c = 0; c < std::ssize(curves); ++c) {
    const std::vector<Index>& curve = curves[c];
    const std::string name = joined("curves[", c, "]");
    if (curve.size() < 3) {
      fail(Parameter{name}, " has ", curve.size(),
           " landmarks; a curve lists all of its own, at least 3.");
    }
    for (const Index landmark : curve) check_index(landmark, k, name);
    for (std::size_t i = 1; i + 1 < curve.size(); ++i) {
      const Index j = curve[i];
      const Neighbours pair = {std::min(curve[i - 1], curve[i + 1]),
                               std::max(curve[i - 1], curve[i + 1])};
      if (pair[0] == j || pair[1] == j)
        fail(Parameter{name}, " has landmark ", Landmark{j}, " twice in a row.");
      if (pair[0] == pair[1]) {
        fail(Parameter{name}, " has landmark ", Landmark{pair[0]}, " on both sides of landmark ",
             Landmark{j}, ".");
      }
      if (neighbours[j] != kNone && neighbours[j] != pair) {
        fail(Parameter{name}, " has landmark ", Landmark{j}, " between ", Landmark{pair[0]},
             " and ", Landmark{pair[1]}, ", but it already slides between ",
             Landmark{neighbours[j][0]}, " and ", Landmark{neighbours[j][1]},
             ". End the curves at a landmark where they cross.");
      }
      neighbours[j] = pair;
    }
  }
  return neighbours;
}

/// The landmarks met on leaving `start` by way of `next`, up to one that does not continue the
/// curve, or to `start` again.
std::vector<Index> walk(const std::vector<Neighbours>& neighbours, Index start, Index next) {
  std::vector<Index> path = {next};
  for (Index previous = start; next != start; path.push_back(next)) {
    const auto [low, high] = neighbours[next];
    if (low != previous && high != previous) break;
    const Index after = low == previous ? high : low;
    previous = next;
    next = after;
  }
  return path;
}

Chain chain_through(const std::vector<Neighbours>& neighbours, Index slider) {
  const auto [before, after] = neighbours[slider];
  const std::vector<Index> onward = walk(neighbours, slider, after);
  // A curve may also come back to end on its own slider, from a third side.
  const bool ring = onward.back() == slider && onward[onward.size() - 2] == before;
  Chain chain{ring ? std::vector<Index>{before} : walk(neighbours, slider, before), ring};
  std::ranges::reverse(chain.landmarks);
  chain.landmarks.push_back(slider);
  chain.landmarks.insert(chain.landmarks.end(), onward.begin(), onward.end());
  return chain;
}

}  // namespace

SlidingLayout::SlidingLayout(const SlidingOptions& options, Index n_landmarks, Index n_dim)
    : k(n_landmarks), m(n_dim), surface(options.surface) {
  if (!options.curves.empty() && m != 2 && m != 3) {
    fail(Parameter{"curves"}, " need landmarks in 2 or 3 dimensions, got ", m, ".");
  }
  if (!surface.empty() && m != 3)
    fail(Parameter{"surface"}, " needs landmarks in 3 dimensions, got ", m, ".");
  if (!surface.empty() && k < 3)
    fail(Parameter{"surface"}, " needs at least 3 landmarks, got ", k, ".");
  const std::vector<Neighbours> neighbours = neighbours_of(options.curves, k);
  std::vector<bool> chained(k);
  for (Index j = 0; j < k; ++j) {
    if (neighbours[j] == kNone || chained[j]) continue;
    const Chain& chain = chains.emplace_back(chain_through(neighbours, j));
    for (Index i = 1; i <= chain.n_sliders(); ++i) {
      chained[chain.landmarks[i]] = true;
      sliders.push_back(chain.landmarks[i]);
    }
  }
  std::ranges::sort(surface);
  for (const Index j : surface) {
    check_index(j, k, "surface");
    if (chained[j])
      fail("Landmark ", Landmark{j}, " is in ", Parameter{"surface"},
           ", but also slides on one of the curves.");
    if (!sliders.empty() && sliders.back() == j)
      fail(Parameter{"surface"}, " has landmark ", Landmark{j}, " twice.");
    sliders.push_back(j);
  }
}

}  // namespace kendall_ext
