#pragma once
#include "simd/search_routines.hpp"
#include "simd/singles.hpp"

// Euclidean distances to the leaves of a k-d tree, with the lanes across points or boxes.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

inline std::uint64_t scan_leaf(const float* point, const float* leaf, Index width, float limit,
                               float* out) {
  // Eight independent sums hide the latency: eight vectors of points, or four with two sums each.
  constexpr Index kVectors = kLeafSize / kSingleLanes < 8 ? kLeafSize / kSingleLanes : 8;
  const Singles bound = splat_single(limit);
  std::uint64_t found = 0;
  for (Index first = 0; first < kLeafSize; first += kVectors * kSingleLanes) {
    Singles sums[8] = {};
    const auto total = [&](Index v) { return kVectors == 8 ? sums[v] : sums[v] + sums[v % 4 + 4]; };
    bool alive = true;
    for (Index start = 0; alive && start < width; start += kScanStep) {
      const float* values = leaf + start * kLeafSize + first;
      KENDALL_EXT_UNROLL
      for (Index d = 0; d < kScanStep; ++d) {
        const Singles coordinate = splat_single(point[start + d]);
        KENDALL_EXT_UNROLL
        for (Index v = 0; v < kVectors; ++v) {
          const Singles difference =
              coordinate - load_singles(values + d * kLeafSize + v * kSingleLanes);
          Singles& sum = sums[(d * kVectors + v) % 8];
          sum = fma(difference, difference, sum);
        }
      }
      Singles least = total(0);
      KENDALL_EXT_UNROLL
      for (Index v = 1; v < kVectors; ++v) least = min(least, total(v));
      alive = below(least, bound) != 0;
    }
    if (!alive) continue;
    KENDALL_EXT_UNROLL
    for (Index v = 0; v < kVectors; ++v) {
      store(out + first + v * kSingleLanes, total(v));
      found |= below(total(v), bound) << static_cast<unsigned>(first + v * kSingleLanes);
    }
  }
  return found;
}

inline void box_distances(const float* point, const float* boxes, Index width, Index count,
                          float* out) {
  for (Index first = 0; first < count; first += kSingleLanes) {
    const Index lane = first % kMaxSingleLanes;
    const float* ends = boxes + (first - lane) * width * 2 + lane;
    Singles sum{};
    for (Index d = 0; d < width; ++d, ends += 2 * kMaxSingleLanes) {
      const Singles x = splat_single(point[d]);
      const Singles gap = x - min(max(x, load_singles(ends)), load_singles(ends + kMaxSingleLanes));
      sum = fma(gap, gap, sum);
    }
    store(out + first, sum);
  }
}

inline float cutoff(const float* values, Index count, Index rank) {
  constexpr int kMostHalvings = 20;  // Equal values would never be parted.
  Singles largest{};
  for (Index i = 0; i < count; i += kSingleLanes) {
    const Singles x = load_singles(values + i);
    largest = max(largest, x < splat_single(__builtin_inff()) ? x : Singles{});
  }
  float low = 0;
  float high = 0;
  for (Index lane = 0; lane < kSingleLanes; ++lane)
    high = largest[lane] > high ? largest[lane] : high;
  for (int halving = 0; halving < kMostHalvings; ++halving) {
    const float middle = (low + high) / 2;
    Index n_below = 0;
    for (Index i = 0; i < count; i += kSingleLanes) {
      n_below += __builtin_popcountll(below(load_singles(values + i), splat_single(middle)));
    }
    if (n_below == rank) return middle;
    low = n_below < rank ? middle : low;
    high = n_below < rank ? high : middle;
  }
  return high;
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
