#pragma once
#include "simd/routines.hpp"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// The vector type of one instruction set. Code built on it must not call inline functions from
// outside its namespace, those of std included: the linker would keep one copy for all sets.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

#if defined(__AVX512F__)
#define KENDALL_EXT_X86(operation) _mm512_##operation##_pd
inline constexpr Index kLanes = 8;
#elif defined(__AVX__)
#define KENDALL_EXT_X86(operation) _mm256_##operation##_pd
inline constexpr Index kLanes = 4;
#elif defined(__SSE2__)
#define KENDALL_EXT_X86(operation) _mm_##operation##_pd
inline constexpr Index kLanes = 2;
#else
inline constexpr Index kLanes = 2;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr Index kRegisters = 32;
#else
inline constexpr Index kRegisters = 16;
#endif

#define KENDALL_EXT_INLINE inline __attribute__((always_inline))
#define KENDALL_EXT_UNROLL _Pragma("GCC unroll 32")

using Vec = double __attribute__((vector_size(kLanes * 8)));
using Mask = decltype(Vec{} < Vec{});  ///< All ones or all zeros in each lane.
using Bits = unsigned long long __attribute__((vector_size(kLanes * 8)));

inline constexpr double kInfinity = __builtin_inf();

KENDALL_EXT_INLINE Index min(Index a, Index b) { return a < b ? a : b; }

KENDALL_EXT_INLINE Vec splat(double x) { return x - Vec{}; }

KENDALL_EXT_INLINE Vec load(const double* from) {
  Vec v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

/// Widens kLanes floats.
KENDALL_EXT_INLINE Vec load(const float* from) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtps_pd(0xFF, _mm256_loadu_ps(from));  // Masked as in sqrt.
#elif defined(__AVX__)
  return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
  return Vec{from[0], from[1]};
#endif
}

KENDALL_EXT_INLINE void store(double* to, Vec v) { __builtin_memcpy(to, &v, sizeof v); }

/// Loads the first `count` lanes, or all if there are fewer. The rest are 0.
template <class Value>
KENDALL_EXT_INLINE Vec load(const Value* from, Index count) {
  if (count >= kLanes) return load(from);
  Vec v{};
  KENDALL_EXT_UNROLL
  for (Index lane = 0; lane < kLanes - 1; ++lane) {
    if (lane < count) v[lane] = from[lane];
  }
  return v;
}

KENDALL_EXT_INLINE void store(double* to, Vec v, Index count) {
  if (count >= kLanes) return store(to, v);
  KENDALL_EXT_UNROLL
  for (Index lane = 0; lane < kLanes - 1; ++lane) {
    if (lane < count) to[lane] = v[lane];
  }
}

/// Element `at` of each lane's array.
KENDALL_EXT_INLINE Vec gather(const double* const* arrays, Index at) {
  Vec v{};
  KENDALL_EXT_UNROLL
  for (Index lane = 0; lane < kLanes; ++lane) v[lane] = arrays[lane][at];
  return v;
}

/// a·b + c, fused where the CPU can.
KENDALL_EXT_INLINE Vec fma(Vec a, Vec b, Vec c) {
#if defined(__FMA__)
  return KENDALL_EXT_X86(fmadd)(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f64(c, a, b);
#else
  return a * b + c;
#endif
}

KENDALL_EXT_INLINE Vec sqrt(Vec x) {
#if defined(__AVX512F__)
  return _mm512_maskz_sqrt_pd(0xFF, x);  // The unmasked form draws a false warning from GCC 12.
#elif defined(KENDALL_EXT_X86)
  return KENDALL_EXT_X86(sqrt)(x);
#else
  return Vec{__builtin_sqrt(x[0]), __builtin_sqrt(x[1])};
#endif
}

KENDALL_EXT_INLINE Vec max(Vec a, Vec b) {
#if defined(KENDALL_EXT_X86) && !defined(__AVX512F__)
  return KENDALL_EXT_X86(max)(a, b);
#else
  return a > b ? a : b;
#endif
}

KENDALL_EXT_INLINE Vec min(Vec a, Vec b) {
#if defined(KENDALL_EXT_X86) && !defined(__AVX512F__)
  return KENDALL_EXT_X86(min)(a, b);
#else
  return a < b ? a : b;
#endif
}

KENDALL_EXT_INLINE bool any(Mask mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi64_mask(__m512i(mask), __m512i(mask)) != 0;
#elif defined(KENDALL_EXT_X86)
  return KENDALL_EXT_X86(movemask)(Vec(mask)) != 0;
#else
  return (mask[0] | mask[1]) != 0;
#endif
}

KENDALL_EXT_INLINE Vec select(Mask mask, Vec yes, Vec no) {
#if defined(__AVX__) && !defined(__AVX512F__)
  return _mm256_blendv_pd(no, yes, Vec(mask));
#else
  return Vec((mask & Mask(yes)) | (~mask & Mask(no)));
#endif
}

/// x where the mask is set, and 0 elsewhere.
KENDALL_EXT_INLINE Vec keep(Mask mask, Vec x) { return Vec(mask & Mask(x)); }

/// x, negated where `sign` is negative.
KENDALL_EXT_INLINE Vec times_sign(Vec x, Vec sign) {
  return Vec(Mask(x) ^ (Mask(sign) & Mask(splat(-0.0))));
}

KENDALL_EXT_INLINE Vec abs(Vec x) { return Vec(Mask(x) & ~Mask(splat(-0.0))); }

KENDALL_EXT_INLINE double sum(Vec x) {
  double total = x[0];
  KENDALL_EXT_UNROLL
  for (Index lane = 1; lane < kLanes; ++lane) total += x[lane];
  return total;
}

/// Templates take m as M where it is 1, 2 or 3, and M = 0 for any larger m.
template <Index M>
inline constexpr Index kRoom = M ? M : kMaxDim;

/// m, as a constant if M gives it, and otherwise with its range made known to the compiler.
template <Index M>
KENDALL_EXT_INLINE Index dimension(Index m) {
  if (M == 0 && (m < 4 || m > kMaxDim)) __builtin_unreachable();
  return M ? M : m;
}

template <Index M>
struct Dim {
  static constexpr Index value = M;
};

template <class F>
KENDALL_EXT_INLINE void with_dim(Index m, const F& function) {
  if (m == 3) return function(Dim<3>{});
  if (m == 2) return function(Dim<2>{});
  if (m == 1) return function(Dim<1>{});
  function(Dim<0>{});
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
