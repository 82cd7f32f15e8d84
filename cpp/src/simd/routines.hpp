#pragma once
#include "kendall_ext/views.hpp"
#include "support/equivalence.hpp"

// The boundary between portable code and the loops that are built once per instruction set.
// Only plain data crosses it. A result never depends on its position in a tile, so a value has the
// same bits however the work is cut up.

namespace kendall_ext::simd {

/// The widest vector, in doubles. Padding to a multiple of it suits every instruction set.
inline constexpr Index kMaxLanes = 8;

/// What to compute for a pair of shapes. D² is ‖Δρ‖² + size_weight·(Δ log size)². Where orientation
/// counts, ρ also holds √orientation_weight times the preshape, or its `up` column.
enum class Measure {
  polynomial,  ///< scale·(⟨ρ,ρ′⟩ + coef0)^degree
  gaussian,    ///< exp(−gamma·D²)
  laplacian,   ///< exp(−gamma·D)
  squared_embedding,
  embedding,
  riemannian,
  full_procrustes,
  partial_procrustes,
};

struct Formula {
  Measure measure = Measure::embedding;
  Equivalence equivalence = {};
  int degree = 1;
  double gamma = 1;
  double coef0 = 0;
  double scale = 1;
  double careful_below = 0;  ///< A D² below this is redone without cancellation.
};

// A record is a preshape, row-major (depth, m), followed by ⟨ρ,ρ⟩ and the log centroid size.
// In 3-D it is turned so that its first two rows are (a, 0, 0) and (b, c, 0), if it has two
// and orientation does not count.
// A panel is `lanes` records, interleaved number by number and aligned to the vector width.
inline constexpr Index kRecordExtras = 2;

/// Every pair of some records (rows) and some panels (columns).
struct Tile {
  Index depth;
  Index m;
  const double* const* rows;
  Index n_rows;
  const double* panels;
  Index n_columns;
  double* const* out;  ///< For each row, where its n_columns values go.
};

/// The pairs (z + i·z_step, w + i·w_step) of row-major (depth, m) matrices. A step may be 0.
struct Pairs {
  Index depth;
  Index m;
  const double* z;
  Index z_step;
  const double* w;
  Index w_step;
  Index count;
};

/// out = a·b. Entry (i, j) of a is a[i·a_row + j·a_column], and likewise for b and out.
struct Product {
  Index rows;
  Index depth;
  Index columns;
  const double* a;
  Index a_row;
  Index a_column;
  const double* b;
  Index b_row;
  Index b_column;
  double* out;
  Index out_row;
};

/// The state of a dual problem, as the solver's passes see it. Arrays are padded to
/// kMaxLanes with variables that can move neither way.
struct DualState {
  Index n;
  double* gradient;
  const double* up;    ///< Added to the gradient for a step up; −∞ where there is no room.
  const double* down;  ///< Added to the gradient for a step down; +∞ where there is no room.
  const double* diagonal;
};

/// The KKT conditions hold when highest ≤ lowest.
struct Extremes {
  double highest;  ///< max(gradient + up)
  Index highest_at;
  double lowest;  ///< min(gradient + down)
};

struct Routines {
  const char* name;
  Index lanes;

  /// Interleaves `count` records of `size` doubles into panels, repeating the last as padding.
  void (*pack)(const double* const* records, Index count, Index size, double* panels);

  void (*tile)(const Tile& tile, const Formula& formula);

  /// Turns squared embedding distances D² into the formula's measure.
  void (*from_squared)(const double* squared, Index count, const Formula& formula, double* out);

  /// Distances between unit-size preshapes, all without cancellation.
  void (*pair_distances)(const Pairs& pairs, const Formula& formula, double* out);

  /// For each pair, the row-major (m, m) matrix R that minimises ‖z − w·R‖: a rotation, or any
  /// orthogonal matrix if reflections are allowed. z and w have a norm of about 1.
  void (*rotations)(const Pairs& pairs, bool allow_reflection, double* out);

  double (*dot)(const double* a, const double* b, Index count);

  /// out[c] += Σᵣ weights[r]·rows[r][c] for c below `width`, adding in the order of r.
  void (*add_rows)(const double* const* rows, const double* weights, Index n_rows, Index width,
                   double* out);

  void (*product)(const Product& product);

  /// Subtracts step·(row_i − row_j) from the gradient, unless row_i is null, and scans it.
  Extremes (*step_and_scan)(const DualState& state, const double* row_i, const double* row_j,
                            double step);

  /// The variable to move down with the largest second-order gain beside variable i, or −1.
  Index (*best_partner)(const DualState& state, const double* row_i, double diagonal_i,
                        double highest);
};

/// The routines for this CPU.
[[nodiscard]] const Routines& routines();

}  // namespace kendall_ext::simd
