#pragma once
#include <cstdint>

#include "kendall_ext/views.hpp"

// The loops of the searches for neighbours that are built once per instruction set, as in
// routines.hpp.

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
  Index frame_size;     ///< At most 3m, and beyond 3-D at most 2m.
  bool root;            ///< Whether to take the square root of ZZᵀ.
  Index n_minors;       ///< The number of blocks of minors: 0, or as Sketch counts them.
  double* scratch;      ///< Aligned room for 2·depth·m·kMaxLanes.
  double* out;          ///< Row-major ((frame_size + n_minors)·depth, out_stride).
  Index out_stride;     ///< At least `count`, rounded up to kMaxLanes.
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

/// A preshape's part with a squared size below this is a point, but for rounding error.
inline constexpr double kLeastSquaredSize = 1e-14;

/// The landmarks that a specimen has.
struct PartialShape {
  Index k;
  Index m;
  const Index* order;  ///< All k landmarks, with the present ones first.
  Index n_present;
  const double* preshape;  ///< Of the present ones, row-major (n_present, m).
  bool allow_reflection;
};

/// Whole preshapes, (k, m), to superimpose on a PartialShape by its landmarks.
struct ExampleFits {
  const double* const* examples;
  Index count;
  double* scratch;  ///< Aligned room for k·m·kMaxLanes.
  /// For each example, its landmarks in the shape's order, less those of the preshape.
  double* rows;
  Index row_step;
  double* squared_residuals;  ///< At the present landmarks, or infinity if those are one point.
  double* reach;              ///< The norm of the other landmarks.
};

struct SearchRoutines {
  /// Writes the squared embedding distances, on the present landmarks, to `count` whole preshapes
  /// as Routines::pack lays them out. Beyond 3-D the minors are too small a part to matter in a
  /// search, and are left out.
  void (*partial_distances)(const PartialShape& shape, const double* panels, Index count,
                            double* out);

  void (*fit_examples)(const PartialShape& shape, const ExampleFits& fits);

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
