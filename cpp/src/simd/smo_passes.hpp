#pragma once
#include "simd/vec.hpp"

// The two passes over the variables that one SMO step makes.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

/// The first position of the largest value. Each lane remembers only the block where it saw its
/// maximum, so the loop needs no comparison per value; the winning block is then read again.
/// @param visit gives the values from a position on, and may update the state on the way.
/// @param revisit gives the same values again.
template <class Visit, class Revisit>
KENDALL_EXT_INLINE Index find_largest(Index n, double& largest, const Visit& visit,
                                      const Revisit& revisit) {
  constexpr Index kBlock = 4 * kLanes;
  Vec best = splat(-kInfinity);
  Vec best_block{};
  Vec block{};
  const auto record = [&](Vec value) {
    best_block = select(value > best, block, best_block);
    best = max(best, value);
    block += static_cast<double>(kBlock);
  };
  Index i = 0;
  for (; i + kBlock <= n; i += kBlock) {
    const Vec a = visit(i);
    const Vec b = visit(i + kLanes);
    const Vec c = visit(i + 2 * kLanes);
    record(max(max(a, b), max(c, visit(i + 3 * kLanes))));
  }
  Vec tail = splat(-kInfinity);
  for (; i < n; i += kLanes) tail = max(tail, visit(i));
  record(tail);

  largest = best[0];
  for (Index lane = 1; lane < kLanes; ++lane) largest = best[lane] > largest ? best[lane] : largest;
  const Vec blocks = select(best == largest, best_block, splat(kInfinity));
  double first = blocks[0];
  for (Index lane = 1; lane < kLanes; ++lane) first = blocks[lane] < first ? blocks[lane] : first;
  if (!(largest > -kInfinity)) return -1;
  for (i = static_cast<Index>(first); i < n; i += kLanes) {
    const Mask found = revisit(i) == largest;
    if (!any(found)) continue;
    for (Index lane = 0; lane < kLanes; ++lane) {
      if (found[lane]) return i + lane;
    }
  }
  return -1;
}

template <class Value>
Extremes step_and_scan(const DualState& state, const Value* row_i, const Value* row_j,
                       double step) {
  double* const gradient = state.gradient;
  const double* const up = state.up;
  const double* const down = state.down;
  const Vec rate = splat(step);
  Vec lowest = splat(kInfinity);
  const auto rising = [&](Index i) { return load(gradient + i) + load(up + i); };
  const auto visit = [&](Index i) {
    Vec g = load(gradient + i);
    if (row_i) {
      g = fma(rate, load(row_j + i) - load(row_i + i), g);
      store(gradient + i, g);
    }
    lowest = min(lowest, g + load(down + i));
    return g + load(up + i);
  };
  Extremes extremes{0, 0, kInfinity};
  extremes.highest_at = find_largest(state.n, extremes.highest, visit, rising);
  for (Index lane = 0; lane < kLanes; ++lane) {
    extremes.lowest = lowest[lane] < extremes.lowest ? lowest[lane] : extremes.lowest;
  }
  return extremes;
}

template <class Value>
Index best_partner(const DualState& state, const Value* row_i, double diagonal_i, double highest) {
  // Fan, Chen & Lin (2005): the gain of an exact line search is slope²/curvature.
  const auto gain = [&](Index j) {
    const Vec slope = max(highest - (load(state.gradient + j) + load(state.down + j)), Vec{});
    const Vec curvature = fma(splat(-2), load(row_i + j), load(state.diagonal + j) + diagonal_i);
    return slope * slope / max(curvature, splat(1e-12));
  };
  double largest = 0;
  const Index partner = find_largest(state.n, largest, gain, gain);
  return largest > 0 ? partner : -1;
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
