#include "kernel_methods/gaps.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/checks.hpp"

namespace kendall_ext {
namespace {

// Specimens that lack the same landmarks share an index. Runs of this many pay for building it.
constexpr Index kLongestRun = 512;

bool coincide(ShapesView shapes, Index i, std::span<const Index> landmarks) {
  const double* first = shapes[i] + landmarks[0] * shapes.m;
  return std::ranges::all_of(landmarks, [&](Index j) {
    return std::equal(first, first + shapes.m, shapes[i] + j * shapes.m);
  });
}

void check_specimen(ShapesView shapes, Index i, std::span<const Index> visible) {
  for (Index j = 0; j < shapes.k * shapes.m; ++j) {
    if (std::isinf(shapes[i][j])) {
      fail_specimen("X", i, "has infinity at landmark ", Landmark{j / shapes.m}, ".");
    }
  }
  // Two landmarks have no shape, and m landmarks cannot be told from their mirror image.
  const Index fewest = std::min(std::max<Index>(3, shapes.m + 1), shapes.k);
  if (std::ssize(visible) < fewest) {
    fail_specimen("X", i, "has only ", std::ssize(visible), " of its ", shapes.k,
                  " landmarks, and needs at least ", fewest, "; the others are NaN.");
  }
  if (coincide(shapes, i, visible)) {
    fail_specimen("X", i, "has no shape: all its landmarks coincide.");
  }
}

}  // namespace

std::vector<Index> visible_landmarks(ShapesView shapes, Index i) {
  std::vector<Index> visible;
  for (Index j = 0; j < shapes.k; ++j) {
    const std::span point(shapes[i] + j * shapes.m, shapes.m);
    if (std::ranges::none_of(point, [](double x) { return std::isnan(x); })) visible.push_back(j);
  }
  return visible;
}

void append_landmarks(ShapesView shapes, Index i, std::span<const Index> landmarks,
                      std::vector<double>& out) {
  out.resize(out.size() + landmarks.size() * shapes.m);
  auto next = out.end() - std::ssize(landmarks) * shapes.m;
  for (const Index j : landmarks) {
    for (Index c = 0; c < shapes.m; ++c) *next++ = shapes[i][j * shapes.m + c];
  }
}

Gaps find_gaps(ShapesView shapes) {
  check_view(shapes, "X");
  Gaps gaps;
  if (std::none_of(shapes[0], shapes[shapes.n], [](double x) { return std::isnan(x); })) {
    return gaps;
  }
  std::map<std::vector<Index>, std::vector<Index>> patterns;
  for (Index i = 0; i < shapes.n; ++i) {
    const std::vector<Index> visible = visible_landmarks(shapes, i);
    check_specimen(shapes, i, visible);
    (std::ssize(visible) == shapes.k ? gaps.complete : patterns[visible]).push_back(i);
  }
  for (const auto& [visible, specimens] : patterns) {
    gaps.incomplete.insert(gaps.incomplete.end(), specimens.begin(), specimens.end());
  }
  return gaps;
}

Neighbors nearest_on_visible(ShapesView known, ShapesView shapes, std::span<const Index> specimens,
                             Index n_neighbors, const DistanceOptions& options, Runner& runner) {
  const Index n = std::ssize(specimens);
  std::vector<Index> starts{0};
  for (Index s = 1; s < n; ++s) {
    if (s - starts.back() == kLongestRun ||
        visible_landmarks(shapes, specimens[s]) != visible_landmarks(shapes, specimens[s - 1])) {
      starts.push_back(s);
    }
  }
  starts.push_back(n);

  Neighbors result{std::vector<Index>(n * n_neighbors, -1), std::vector<double>(n * n_neighbors)};
  const auto flops = static_cast<double>(100 * known.n * known.k * known.m);
  runner.parallel_for(std::ssize(starts) - 1, flops, [&](Index run, int) {
    const std::span some = specimens.subspan(starts[run], starts[run + 1] - starts[run]);
    const std::vector<Index> visible = visible_landmarks(shapes, some[0]);
    const Index k = std::ssize(visible);
    std::vector<Index> usable;
    std::vector<double> parts;
    parts.reserve(known.n * k * known.m);
    for (Index i = 0; i < known.n; ++i) {
      if (coincide(known, i, visible)) continue;
      usable.push_back(i);
      append_landmarks(known, i, visible, parts);
    }
    if (usable.empty()) return;
    const Execution serial{1};
    const NeighborIndex index({parts.data(), std::ssize(usable), k, known.m}, options, serial);
    parts.clear();
    for (const Index i : some) append_landmarks(shapes, i, visible, parts);
    const Index count = std::min(n_neighbors, std::ssize(usable));
    const Neighbors found =
        index.query({parts.data(), std::ssize(some), k, known.m}, count, serial);
    for (Index at = 0; at < std::ssize(found.indices); ++at) {
      const Index place = (starts[run] + at / count) * n_neighbors + at % count;
      result.indices[place] = usable[found.indices[at]];
      result.distances[place] = found.distances[at];
    }
  });
  return result;
}

}  // namespace kendall_ext
