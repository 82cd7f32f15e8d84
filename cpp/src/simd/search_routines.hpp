#pragma once
#include <cstdint>

#include "kendall_ext/views.hpp"

// The loops of the neighbour search that are built once per instruction set, as in routines.hpp.

namespace kendall_ext::simd {

inline constexpr Index kMaxSingleLanes = 16;  ///< The widest vector, in floats.
inline constexpr Index kLeafSize = 64;        ///< The points that one scan takes.
inline constexpr Index kScanStep = 8;  ///< A scan may give up after each this many coordinates.

/// Some preshapes, and the invariants that are wanted of them (see kernels/sketch.hpp).
struct Invariants {
  Index depth;
  Index m;
  const double* const* records;
  Index count;
  const double* frame;  ///< Row-major (frame_size, depth). Its rows are orthonormal or 0.
  Index frame_size;
  bool root;         ///< Whether to take the square root of ZZᵀ.
  Index n_minors;    ///< The number of blocks of minors: 0, or as Sketch counts them.
  double* scratch;   ///< Aligned room for 2·depth·m·kMaxLanes.
  double* out;       ///< Row-major ((frame_size + n_minors)·depth, out_stride).
  Index out_stride;  ///< At least `count`, rounded up to kMaxLanes.
};

/// Rules out, in single precision, pairs of some rows and some panels in 2-D or 3-D.
struct Sieve {
  Index depth;
  Index m;
  const float* rows;  ///< (n_rows, depth, m) preshapes.
  /// For each row, the value that a pair must exceed to be kept: of 2⟨ρ,ρ′⟩ − ⟨ρ′,ρ′⟩ for the
  /// embedding distance, and otherwise of the cosine of the Riemannian distance.
  const float* bars;
  Index n_rows;
  const double* panels;
  Index n_groups;  ///< Of kMaxSingleLanes columns.
  bool embedding;
  bool allow_reflection;
  double* scratch;      ///< Aligned room for depth·m·kMaxSingleLanes floats.
  std::uint32_t* kept;  ///< For each row, a bit for each group that may hold a pair to keep.
};

struct SearchRoutines {
  void (*sieve)(const Sieve& task);

  void (*invariants)(const Invariants& task);

  /// Writes the squared distances from a point to those of a leaf, (width, kLeafSize), and returns
  /// a bit for each that is below the limit. If there is none, it may write nothing.
  std::uint64_t (*scan_leaf)(const float* point, const float* leaf, Index width, float limit,
                             float* out);

  /// Writes the squared distances from a point to `count` boxes, a multiple of kMaxSingleLanes.
  /// @param boxes (count / kMaxSingleLanes, width, 2, kMaxSingleLanes): lower and upper ends.
  void (*box_distances)(const float* point, const float* boxes, Index width, Index count,
                        float* out);

  /// A bound that at least `rank` of the values do not exceed, and seldom more. The values are not
  /// negative, at least `rank` are finite, and infinities pad them to kMaxSingleLanes.
  float (*cutoff)(const float* values, Index count, Index rank);
};

/// The routines for this CPU.
[[nodiscard]] const SearchRoutines& search_routines();

}  // namespace kendall_ext::simd
