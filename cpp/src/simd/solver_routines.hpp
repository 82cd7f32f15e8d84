#pragma once
#include "simd/routines.hpp"

// The solver's loops on single-precision kernel rows, under the rules of routines.hpp.

namespace kendall_ext::simd {

// A single-precision record (see svm/single_kernel.hpp) is E, row-major (depth, m), followed by the
// lower triangle of S, the scaled φ and the shape's own term of the exponent. A panel is 2·lanes of
// them, interleaved.
template <Index M>
inline constexpr Index kSingleExtras = M * (M + 1) + 3;

/// As Tile, for the gaussian kernel in 2-D or 3-D.
struct SingleTile {
  Index depth;
  Index m;
  float rate;      ///< The factor of ⟨2B + N, N⟩ in the base-2 exponent.
  float det_rate;  ///< That of det(B + N) − det B.
  const float* const* rows;
  Index n_rows;
  const float* panels;
  Index n_columns;
  float* const* out;
};

/// The passes of the same names in Routines, over rows of either precision. They add in double.
template <class Value>
struct RowRoutines {
  void (*add_rows)(const Value* const* rows, const double* weights, Index n_rows, Index width,
                   double* out);
  Extremes (*step_and_scan)(const DualState& state, const Value* row_i, const Value* row_j,
                            double step);
  Index (*best_partner)(const DualState& state, const Value* row_i, double diagonal_i,
                        double highest);
};

struct SolverRoutines {
  void (*single_tile)(const SingleTile& tile);
  RowRoutines<float> single_rows;
  RowRoutines<double> double_rows;
};

/// The routines for this CPU.
[[nodiscard]] const SolverRoutines& solver_routines();

}  // namespace kendall_ext::simd
