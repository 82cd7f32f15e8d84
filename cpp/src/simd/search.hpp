#pragma once
#include "simd/search_routines.hpp"
#include "simd/small_matrix.hpp"

// The loops of the neighbour search: invariants with the lanes across shapes, and Euclidean
// distances in single precision with the lanes across points.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

/// Replaces Z, m columns of `depth`, by a Y with YYᵀ = (ZZᵀ)^½, within 1e-7.
inline void take_root(Vec* z, Index depth, Index m) {
  bool turned = true;
  for (int sweep = 0; turned && sweep < kMaxSweeps; ++sweep) {
    turned = false;
    for (Vec* p = z; p < z + m * depth; p += depth) {
      for (Vec* q = p + depth; q < z + m * depth; q += depth) {
        const Vec a = long_dot(p, p, depth);
        const Vec b = long_dot(p, q, depth);
        const Vec d = long_dot(q, q, depth);
        const Mask active = b * b > fma(1e-16 * a, d, splat(1e-40));
        if (!any(active)) continue;
        jacobi_turn(a, b, d, active).apply(p, q, depth);
        turned = true;
      }
    }
  }
  for (Vec* p = z; p < z + m * depth; p += depth) {
    const Vec factor = 1.0 / sqrt(sqrt(long_dot(p, p, depth) + 1e-30));
    for (Index i = 0; i < depth; ++i) p[i] *= factor;
  }
}

template <Index M>
inline void invariants_of(const Invariants& task, Index first) {
  const Index depth = task.depth;
  const Index m = dimension<M>(task.m);
  Vec* z = reinterpret_cast<Vec*>(task.scratch);
  Vec* damped = z + depth * m;
  const double* lanes[kLanes];
  for (Index lane = 0; lane < kLanes; ++lane) {
    lanes[lane] = task.records[min(first + lane, task.count - 1)];
  }
  for (Index i = 0; i < depth; ++i) {
    for (Index c = 0; c < m; ++c) z[c * depth + i] = gather(lanes, i * m + c);
  }
  if (task.root) take_root(z, depth, m);

  Vec inside[2 * kRoom<M> * kRoom<M>];  // UᵀZ for the frame U, row-major (frame_size, m).
  for (Index j = 0; j < task.frame_size; ++j) {
    Vec sums[kRoom<M>] = {};
    for (Index i = 0; i < depth; ++i) {
      const Vec entry = splat(task.frame[j * depth + i]);
      _Pragma("GCC unroll 3") for (Index c = 0; c < m; ++c) {
        sums[c] = fma(entry, z[c * depth + i], sums[c]);
      }
    }
    for (Index c = 0; c < m; ++c) inside[j * m + c] = sums[c];
  }
  // What lies within the frame's first `rows` comes up several times, and must count only once.
  const auto damp = [&](Index rows, double repeats) {
    const double loss = 1 / __builtin_sqrt(repeats) - 1;
    for (Index i = 0; i < depth * m; ++i) damped[i] = z[i];
    for (Index j = 0; j < rows * m; ++j) {
      const Vec factor = loss * inside[j];
      const double* axis = task.frame + j / m * depth;
      Vec* column = damped + j % m * depth;
      for (Index i = 0; i < depth; ++i) column[i] = fma(splat(axis[i]), factor, column[i]);
    }
  };
  double* out = task.out + first;
  const auto emit = [&](const Vec* weights) {
    for (Index i = 0; i < depth; ++i, out += task.out_stride) {
      Vec sum = damped[i] * weights[0];
      _Pragma("GCC unroll 3") for (Index c = 1; c < m; ++c) {
        sum = fma(damped[c * depth + i], weights[c], sum);
      }
      store(out, sum);
    }
  };
  damp(task.frame_size, 2);
  for (Index j = 0; j < task.frame_size; ++j) emit(inside + j * m);
  if (M != 2 && task.n_minors > 0) damp(m, static_cast<double>(m));
  for (Index j = 0; j < task.n_minors; ++j) {
    Vec cofactors[kRoom<M>] = {splat(1)};
    if constexpr (M == 2) {
      cofactors[0] = -inside[2 * j + 1];
      cofactors[1] = inside[2 * j];
    } else if constexpr (M == 3) {
      const Vec* a = inside + 3 * j;
      const Vec* b = inside + 3 * ((j + 1) % 3);
      for (Index c = 0; c < 3; ++c) {
        cofactors[c] = det2(a[(c + 1) % 3], b[(c + 2) % 3], a[(c + 2) % 3], b[(c + 1) % 3]);
      }
    }
    emit(cofactors);
  }
}

inline void invariants(const Invariants& task) {
  with_dim(task.m, [&]<Index M>(Dim<M>) {
    for (Index first = 0; first < task.count; first += kLanes) invariants_of<M>(task, first);
  });
}

inline constexpr Index kFloatLanes = 2 * kLanes;
using Floats = float __attribute__((vector_size(kFloatLanes * 4)));

KENDALL_EXT_INLINE Floats splat_float(float x) { return x - Floats{}; }

KENDALL_EXT_INLINE Floats load(const float* from) {
  Floats v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

KENDALL_EXT_INLINE void store(float* to, Floats v) { __builtin_memcpy(to, &v, sizeof v); }

KENDALL_EXT_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
KENDALL_EXT_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }

KENDALL_EXT_INLINE Floats fma(Floats a, Floats b, Floats c) {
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
KENDALL_EXT_INLINE std::uint64_t below(Floats a, Floats b) {
#if defined(__AVX512F__)
  return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#elif defined(__AVX__)
  return static_cast<unsigned>(_mm256_movemask_ps(Floats(a < b)));
#elif defined(__SSE2__)
  return static_cast<unsigned>(_mm_movemask_ps(Floats(a < b)));
#else
  const auto less = a < b;
  return static_cast<unsigned>((less[0] & 1) | (less[1] & 2) | (less[2] & 4) | (less[3] & 8));
#endif
}

inline std::uint64_t scan_leaf(const float* point, const float* leaf, Index width, float limit,
                               float* out) {
  // Eight independent sums hide the latency: eight vectors of points, or four with two sums each.
  constexpr Index kVectors = kLeafSize / kFloatLanes < 8 ? kLeafSize / kFloatLanes : 8;
  const Floats bound = splat_float(limit);
  std::uint64_t found = 0;
  for (Index first = 0; first < kLeafSize; first += kVectors * kFloatLanes) {
    Floats sums[8] = {};
    const auto total = [&](Index v) { return kVectors == 8 ? sums[v] : sums[v] + sums[v % 4 + 4]; };
    bool alive = true;
    for (Index start = 0; alive && start < width; start += kScanStep) {
      const float* values = leaf + start * kLeafSize + first;
      KENDALL_EXT_UNROLL
      for (Index d = 0; d < kScanStep; ++d) {
        const Floats coordinate = splat_float(point[start + d]);
        KENDALL_EXT_UNROLL
        for (Index v = 0; v < kVectors; ++v) {
          const Floats difference = coordinate - load(values + d * kLeafSize + v * kFloatLanes);
          Floats& sum = sums[(d * kVectors + v) % 8];
          sum = fma(difference, difference, sum);
        }
      }
      Floats least = total(0);
      KENDALL_EXT_UNROLL
      for (Index v = 1; v < kVectors; ++v) least = min(least, total(v));
      alive = below(least, bound) != 0;
    }
    if (!alive) continue;
    KENDALL_EXT_UNROLL
    for (Index v = 0; v < kVectors; ++v) {
      store(out + first + v * kFloatLanes, total(v));
      found |= below(total(v), bound) << (first + v * kFloatLanes);
    }
  }
  return found;
}

inline void box_distances(const float* point, const float* boxes, Index width, Index count,
                          float* out) {
  for (Index first = 0; first < count; first += kFloatLanes) {
    const Index lane = first % kMaxFloatLanes;
    const float* ends = boxes + (first - lane) * width * 2 + lane;
    Floats sum{};
    for (Index d = 0; d < width; ++d, ends += 2 * kMaxFloatLanes) {
      const Floats x = splat_float(point[d]);
      const Floats gap = x - min(max(x, load(ends)), load(ends + kMaxFloatLanes));
      sum = fma(gap, gap, sum);
    }
    store(out + first, sum);
  }
}

inline float cutoff(const float* values, Index count, Index rank) {
  constexpr int kMostHalvings = 20;  // Equal values would never be parted.
  Floats largest{};
  for (Index i = 0; i < count; i += kFloatLanes) {
    const Floats x = load(values + i);
    largest = max(largest, x < splat_float(__builtin_inff()) ? x : Floats{});
  }
  float low = 0;
  float high = 0;
  for (Index lane = 0; lane < kFloatLanes; ++lane)
    high = largest[lane] > high ? largest[lane] : high;
  for (int halving = 0; halving < kMostHalvings; ++halving) {
    const float middle = (low + high) / 2;
    Index n_below = 0;
    for (Index i = 0; i < count; i += kFloatLanes) {
      n_below += __builtin_popcountll(below(load(values + i), splat_float(middle)));
    }
    if (n_below == rank) return middle;
    low = n_below < rank ? middle : low;
    high = n_below < rank ? high : middle;
  }
  return high;
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
