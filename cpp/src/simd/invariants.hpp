#pragma once
#include "simd/search_routines.hpp"
#include "simd/small_matrix.hpp"

// The invariants that sketches are made of (see kernels/sketch.hpp), with the lanes across shapes.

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

  // UᵀZ for the frame U, row-major (frame_size, m).
  Vec inside[(M ? 3 : 2) * kRoom<M> * kRoom<M>];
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

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
