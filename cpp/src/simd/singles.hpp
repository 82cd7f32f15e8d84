#pragma once
#include <cstdint>

#include "simd/vec.hpp"

// Vectors of single precision, under the rules of vec.hpp.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

inline constexpr Index kSingleLanes = 2 * kLanes;
using Singles = float __attribute__((vector_size(kSingleLanes * 4)));

KENDALL_EXT_INLINE Singles splat_single(float x) { return x - Singles{}; }

KENDALL_EXT_INLINE Singles load_singles(const float* from) {
  Singles v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

KENDALL_EXT_INLINE void store(float* to, Singles v) { __builtin_memcpy(to, &v, sizeof v); }

KENDALL_EXT_INLINE Singles min(Singles a, Singles b) { return a < b ? a : b; }
KENDALL_EXT_INLINE Singles max(Singles a, Singles b) { return a > b ? a : b; }

KENDALL_EXT_INLINE Singles fma(Singles a, Singles b, Singles c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__FMA__)
  return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}

/// A bit for each lane in which a < b.
KENDALL_EXT_INLINE std::uint64_t below(Singles a, Singles b) {
#if defined(__AVX512F__)
  return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#elif defined(__AVX__)
  return static_cast<unsigned>(_mm256_movemask_ps(Singles(a < b)));
#elif defined(__SSE2__)
  return static_cast<unsigned>(_mm_movemask_ps(Singles(a < b)));
#else
  const auto less = a < b;
  return static_cast<unsigned>((less[0] & 1) | (less[1] & 2) | (less[2] & 4) | (less[3] & 8));
#endif
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
