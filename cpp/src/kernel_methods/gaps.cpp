#include "kernel_methods/gaps.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/formula.hpp"
#include "kernels/nearest_list.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

// Specimens that lack the same landmarks share the work of cutting the known shapes down to the
// others. Runs of this many pay for it.
constexpr Index kLongestRun = 512;
constexpr Index kBlockNumbers = 4096;  // Of the known shapes that are cut down at once, in cache.

bool is_visible(ShapesView shapes, Index i, Index landmark) {
  const double* point = shapes[i] + landmark * shapes.m;
  return std::none_of(point, point + shapes.m, [](double x) { return std::isnan(x); });
}

/// The first landmark that only one of two specimens has, or k.
Index first_difference(ShapesView shapes, Index a, Index b) {
  Index j = 0;
  while (j < shapes.k && is_visible(shapes, a, j) == is_visible(shapes, b, j)) ++j;
  return j;
}

void check_specimen(ShapesView shapes, Index i, std::span<const Index> visible) {
  for (Index j = 0; j < shapes.k * shapes.m; ++j) {
    if (std::isinf(shapes[i][j])) {
      fail_specimen("X", i, "has infinity at landmark ", Landmark{j / shapes.m}, ".");
    }
  }
  const Index fewest = fewest_visible(shapes.k, shapes.m);
  if (std::ssize(visible) < fewest) {
    fail_specimen("X", i, "has only ", std::ssize(visible), " of its ", shapes.k,
                  " landmarks, and needs at least ", fewest, "; the others are NaN.");
  }
  if (coincide(shapes, i, visible)) {
    fail_specimen("X", i, "has no shape: all its landmarks coincide.");
  }
}

/// The records of some landmarks of some specimens.
Records partial_records(ShapesView shapes, std::span<const Index> specimens,
                        std::span<const Index> landmarks, Equivalence equivalence, double* room) {
  double* next = room;
  for (const Index i : specimens) next = copy_landmarks(shapes, i, landmarks, next);
  const ShapesView parts{room, std::ssize(specimens), std::ssize(landmarks), shapes.m};
  return {Normalizer(parts, "X", true), shapes.m, 0, parts.n, equivalence};
}

/// Offers the known shapes to the list of each of some specimens that lack the same landmarks.
void search_run(ShapesView known, ShapesView shapes, std::span<const Index> specimens,
                const Formula& formula, std::span<NearestList> lists, Runner& runner) {
  const Index n = std::ssize(specimens);
  const Scratch<Index> visible = visible_landmarks(shapes, specimens[0]);
  const Index size = std::ssize(visible) * shapes.m;
  const Index block = round_up(std::min(ceil_div(kBlockNumbers, size), known.n), kTileRows);
  Buffer room = Buffer::scratch(std::max(n, block) * size);
  Buffer distances = Buffer::scratch(std::min(n, kTileRows) * block);
  Scratch<Index> usable;
  usable.reserve(block);
  const Records rows =
      partial_records(shapes, specimens, visible, formula.equivalence, room.data());
  for (Index begin = 0; begin < known.n; begin += block) {
    usable.clear();
    for (Index i = begin; i < std::min(known.n, begin + block); ++i) {
      if (!coincide(known, i, visible)) usable.push_back(i);
    }
    if (usable.empty()) continue;
    const Records parts = partial_records(known, usable, visible, formula.equivalence, room.data());
    const Panels columns(parts);
    for (Index first = 0; first < n; first += kTileRows) {
      const Index count = std::min(kTileRows, n - first);
      columns.tile(formula, rows, first, count, 0, columns.size(), distances.data(), block);
      for (Index r = 0; r < count; ++r) {
        for (Index c = 0; c < columns.size(); ++c) {
          lists[first + r].offer(distances[r * block + c], usable[c]);
        }
      }
    }
    runner.checkpoint();
  }
}

}  // namespace

// Two landmarks have no shape, and m landmarks cannot be told from their mirror image.
Index fewest_visible(Index k, Index m) { return std::min(std::max<Index>(3, m + 1), k); }

Scratch<Index> visible_landmarks(ShapesView shapes, Index i) {
  Scratch<Index> visible;
  visible.reserve(shapes.k);
  for (Index j = 0; j < shapes.k; ++j) {
    if (is_visible(shapes, i, j)) visible.push_back(j);
  }
  return visible;
}

bool coincide(ShapesView shapes, Index i, std::span<const Index> landmarks) {
  const double* first = shapes[i] + landmarks[0] * shapes.m;
  return std::ranges::all_of(landmarks, [&](Index j) {
    return std::equal(first, first + shapes.m, shapes[i] + j * shapes.m);
  });
}

double* copy_landmarks(ShapesView shapes, Index i, std::span<const Index> landmarks, double* out) {
  for (const Index j : landmarks) {
    for (Index c = 0; c < shapes.m; ++c) *out++ = shapes[i][j * shapes.m + c];
  }
  return out;
}

SplitByGaps find_gaps(ShapesView shapes) {
  check_view(shapes, "X");
  SplitByGaps gaps;
  if (std::none_of(shapes[0], shapes[shapes.n], [](double x) { return std::isnan(x); })) {
    return gaps;
  }
  for (Index i = 0; i < shapes.n; ++i) {
    const Scratch<Index> visible = visible_landmarks(shapes, i);
    check_specimen(shapes, i, visible);
    (std::ssize(visible) == shapes.k ? gaps.complete : gaps.incomplete).push_back(i);
  }
  std::ranges::sort(gaps.incomplete, [&](Index a, Index b) {
    const Index j = first_difference(shapes, a, b);
    return j < shapes.k ? is_visible(shapes, a, j) : a < b;
  });
  return gaps;
}

VisibleNeighbors nearest_on_visible(ShapesView known, ShapesView shapes,
                                    std::span<const Index> specimens, Index n_neighbors,
                                    const DistanceOptions& options, Runner& runner) {
  const Index n = std::ssize(specimens);
  VisibleNeighbors result{Scratch<Index>(n * n_neighbors), Scratch<double>(n * n_neighbors)};
  Scratch<Index> starts{0};
  for (Index s = 1; s < n; ++s) {
    if (s - starts.back() == kLongestRun ||
        first_difference(shapes, specimens[s], specimens[s - 1]) < shapes.k) {
      starts.push_back(s);
    }
  }
  starts.push_back(n);

  const Formula formula = distance_formula(options);
  const auto flops = static_cast<double>(100 * known.n * known.k * known.m);
  runner.parallel_for(std::ssize(starts) - 1, flops, [&](Index run, int) {
    const std::span some = specimens.subspan(starts[run], starts[run + 1] - starts[run]);
    Scratch<NearestList::Match> room(some.size() * n_neighbors);
    Scratch<NearestList> lists(some.size());
    for (Index s = 0; s < std::ssize(some); ++s) {
      lists[s] = {std::span(room).subspan(s * n_neighbors, n_neighbors), -1};
    }
    search_run(known, shapes, some, formula, lists, runner);
    for (Index s = 0, at = starts[run] * n_neighbors; s < std::ssize(some);
         ++s, at += n_neighbors) {
      lists[s].finish(&result.indices[at], &result.distances[at]);
    }
  });
  for (Index at = 0; at < n * n_neighbors; ++at) {
    if (std::isinf(result.distances[at])) result.indices[at] = -1;
  }
  return result;
}

}  // namespace kendall_ext
