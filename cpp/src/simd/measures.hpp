#pragma once
#include "simd/vec.hpp"

// The last step for a pair of shapes: from an inner product, a squared distance or two chords to
// the number that was asked for.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

/// The polynomial with these coefficients, highest first, as two interleaved Horner chains.
template <int N>
KENDALL_EXT_INLINE Vec polynomial(const double (&coefficients)[N], Vec x) {
  static_assert(N % 2 == 0);
  const Vec square = x * x;
  Vec odd = splat(coefficients[0]);
  Vec even = splat(coefficients[1]);
  KENDALL_EXT_UNROLL
  for (int i = 2; i < N; i += 2) {
    odd = fma(odd, square, splat(coefficients[i]));
    even = fma(even, square, splat(coefficients[i + 1]));
  }
  return fma(odd, x, even);
}

/// Replaces N vectors x ≥ 0 by exp(rate·x) for a negative rate, within 2 ulp. They go step by step
/// together, since one alone would wait on its own long chain of dependent operations.
/// Results below 1e-290 are 0, as subnormals slow later sums.
template <Index N>
KENDALL_EXT_INLINE void decay(Vec* values, Vec rate) {
  // A Chebyshev fit of exp(r) for |r| ≤ ln(2)/2.
  static constexpr double kExp[] = {2.510038549551032e-08,
                                    2.7620088445409746e-07,
                                    2.7557268459997064e-06,
                                    2.4801521295954376e-05,
                                    0.00019841269863053618,
                                    0.0013888888917213717,
                                    0.008333333333330062,
                                    0.04166666666662413,
                                    0.16666666666666669,
                                    0.5000000000000001,
                                    1.0,
                                    1.0};
  const Vec rounder = splat(0x1.8p52);  // Adding it leaves the nearest integer in the low bits.
  Vec shifted[N];
  Vec r[N];
  Vec sum[N];
  KENDALL_EXT_UNROLL
  for (Index i = 0; i < N; ++i) {
    const Vec x = rate * values[i];
    shifted[i] = fma(x, splat(1.4426950408889634), rounder);
    const Vec n = shifted[i] - rounder;
    r[i] = fma(n, splat(-1.9082149292705877e-10), fma(n, splat(-0.6931471803691238), x));
    sum[i] = splat(kExp[0]);
  }
  KENDALL_EXT_UNROLL
  for (Index power = 1; power < 12; ++power) {
    KENDALL_EXT_UNROLL
    for (Index i = 0; i < N; ++i) sum[i] = fma(sum[i], r[i], splat(kExp[power]));
  }
  KENDALL_EXT_UNROLL
  for (Index i = 0; i < N; ++i) {
    values[i] = keep(rate * values[i] > -668.0, Vec(Bits(sum[i]) + (Bits(shifted[i]) << 52)));
  }
}

/// The angle 2·asin(c/2) under a chord c of the unit circle, for c² ≤ 2.
KENDALL_EXT_INLINE Vec angle_of_chord(Vec squared_chord) {
  // A Chebyshev fit of (asin(√u)/√u − 1)/u for u from 0 to 1/2.
  static constexpr double kAsin[] = {
      0.6638457554315355,   -2.281678089758424,   3.738541117958722,    -3.749367186721465,
      2.579394702947496,    -1.2618508569211755,  0.4670595090986631,   -0.11784389466837264,
      0.033903765800568045, 0.005879021572263626, 0.011987098944218101, 0.013929692795945648,
      0.017354738454250354, 0.022372086000675934, 0.030381946085155785, 0.044642857123497116,
      0.07500000000009026,  0.1666666666666666};
  const Vec u = 0.25 * squared_chord;
  const Vec chord = sqrt(squared_chord);
  return fma(chord * u, polynomial(kAsin, u), chord);
}

KENDALL_EXT_INLINE bool needs_rotation(Measure measure) { return measure >= Measure::riemannian; }

/// A Procrustes distance from ‖Z − W‖² and ‖Z + W‖² of aligned preshapes.
KENDALL_EXT_INLINE Vec from_chords(Vec minus, Vec plus, Measure measure) {
  if (measure == Measure::partial_procrustes) return sqrt(minus);
  const Mask obtuse = minus > plus;
  if (measure == Measure::full_procrustes) {
    return select(obtuse, splat(1), min(0.5 * sqrt(minus * plus), splat(1)));
  }
  const Vec angle = angle_of_chord(min(minus, plus));
  return select(obtuse, 3.141592653589793 - angle, angle);
}

/// Applies the formula in place to ⟨ρ,ρ′⟩ (polynomial) or to D² (the others).
inline void finish(Vec* values, Index count, const Formula& formula) {
  const Vec rate = splat(-formula.gamma);
  if (formula.measure == Measure::laplacian || formula.measure == Measure::embedding) {
    for (Index i = 0; i < count; ++i) values[i] = sqrt(values[i]);
  }
  if (formula.measure == Measure::gaussian || formula.measure == Measure::laplacian) {
    Index i = 0;
    for (; i + 4 <= count; i += 4) decay<4>(values + i, rate);
    for (; i < count; ++i) decay<1>(values + i, rate);
  }
  if (formula.measure == Measure::polynomial) {
    for (Index i = 0; i < count; ++i) {
      Vec base = values[i] + formula.coef0;
      Vec power = splat(formula.scale);
      for (int left = formula.degree; left > 0; left /= 2) {
        if (left % 2 == 1) power *= base;
        base *= base;
      }
      values[i] = power;
    }
  }
}

inline void from_squared(const double* squared, Index count, const Formula& formula, double* out) {
  constexpr Index kChunk = 64;
  Vec values[kChunk];
  for (Index first = 0; first < count; first += kChunk * kLanes) {
    const Index left = count - first;
    const Index batch = min(kChunk, (left + kLanes - 1) / kLanes);
    for (Index i = 0; i < batch; ++i) {
      values[i] = load(squared + first + i * kLanes, left - i * kLanes);
    }
    finish(values, batch, formula);
    for (Index i = 0; i < batch; ++i) store(out + first + i * kLanes, values[i], left - i * kLanes);
  }
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
