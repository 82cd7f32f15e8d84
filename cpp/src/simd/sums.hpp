#pragma once
#include "simd/vec.hpp"

// Weighted sums of kernel values, for predictions and for the solver's gradient.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

inline double dot_product(const double* a, const double* b, Index count) {
  Vec sums[4] = {};
  Index i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    KENDALL_EXT_UNROLL
    for (Index s = 0; s < 4; ++s) {
      sums[s] = fma(load(a + i + s * kLanes), load(b + i + s * kLanes), sums[s]);
    }
  }
  for (; i < count; i += kLanes) {
    sums[0] = fma(load(a + i, count - i), load(b + i, count - i), sums[0]);
  }
  return sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// add_rows on N vectors of columns from `at` on, of which the last has `tail` columns or more.
template <Index N, class Value>
KENDALL_EXT_INLINE void add_strip(const Value* const* rows, const double* weights, Index n_rows,
                                  Index at, Index tail, double* out) {
  Vec sums[N];
  const auto lanes = [tail](Index s) { return s == N - 1 ? tail : kLanes; };
  KENDALL_EXT_UNROLL
  for (Index s = 0; s < N; ++s) sums[s] = load(out + at + s * kLanes, lanes(s));
  for (Index r = 0; r < n_rows; ++r) {
    const Vec weight = splat(weights[r]);
    KENDALL_EXT_UNROLL
    for (Index s = 0; s < N; ++s) {
      sums[s] = fma(weight, load(rows[r] + at + s * kLanes, lanes(s)), sums[s]);
    }
  }
  KENDALL_EXT_UNROLL
  for (Index s = 0; s < N; ++s) store(out + at + s * kLanes, sums[s], lanes(s));
}

template <class Value>
void add_rows(const Value* const* rows, const double* weights, Index n_rows, Index width,
              double* out) {
  // Long rows go a few at a time, because the hardware prefetches only so many streams.
  const Index group = width > 256 ? 8 : n_rows;
  for (Index first = 0; first < n_rows; first += group) {
    const Value* const* r = rows + first;
    const double* w = weights + first;
    const Index count = min(group, n_rows - first);
    Index at = 0;
    for (; at + 8 * kLanes <= width; at += 8 * kLanes) add_strip<8>(r, w, count, at, kLanes, out);
    for (; at + 4 * kLanes <= width; at += 4 * kLanes) add_strip<4>(r, w, count, at, kLanes, out);
    for (; at + 2 * kLanes <= width; at += 2 * kLanes) add_strip<2>(r, w, count, at, kLanes, out);
    for (; at < width; at += kLanes) add_strip<1>(r, w, count, at, width - at, out);
  }
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
