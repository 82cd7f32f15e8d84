#pragma once
#include "simd/vec.hpp"

// A dense matrix product. A BLAS would be a little faster on large matrices, but C++ callers have
// none, and its idle threads spin on the cores that ours need next.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

inline constexpr Index kProductDepth = 128;

/// N vectors of columns from `left` on, over the depths from `first` on, four rows at a time.
template <Index N>
inline void product_strip(const Product& p, Index first, Index left) {
  const Index depth = min(kProductDepth, p.depth - first);
  const Index width = min(N * kLanes, p.columns - left);
  Vec packed[kProductDepth * N];
  for (Index d = 0; d < depth; ++d) {
    const double* from = p.b + (first + d) * p.b_row + left * p.b_column;
    if (p.b_column == 1 && width == N * kLanes) {
      for (Index v = 0; v < N; ++v) packed[d * N + v] = load(from + v * kLanes);
      continue;
    }
    double row[N * kLanes];
    for (Index c = 0; c < N * kLanes; ++c) row[c] = from[min(c, width - 1) * p.b_column];
    for (Index v = 0; v < N; ++v) packed[d * N + v] = load(row + v * kLanes);
  }
  for (Index top = 0; top < p.rows; top += 4) {
    const double* a[4];
    Vec sums[4 * N] = {};
    KENDALL_EXT_UNROLL
    for (Index r = 0; r < 4; ++r) a[r] = p.a + min(top + r, p.rows - 1) * p.a_row;
    for (Index d = 0, at = first * p.a_column; d < depth; ++d, at += p.a_column) {
      KENDALL_EXT_UNROLL
      for (Index s = 0; s < 4 * N; ++s) {
        sums[s] = fma(splat(a[s / N][at]), packed[d * N + s % N], sums[s]);
      }
    }
    KENDALL_EXT_UNROLL
    for (Index s = 0; s < 4 * N; ++s) {
      const Index count = width - s % N * kLanes;
      if (top + s / N >= p.rows) continue;
      double* out = p.out + (top + s / N) * p.out_row + left + s % N * kLanes;
      store(out, first == 0 ? sums[s] : sums[s] + load(out, count), count);
    }
  }
}

inline void product(const Product& p) {
  for (Index first = 0; first < p.depth; first += kProductDepth) {
    Index left = 0;
    for (; p.columns - left > 2 * kLanes; left += 3 * kLanes) product_strip<3>(p, first, left);
    for (; left < p.columns; left += kLanes) product_strip<1>(p, first, left);
  }
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
