#pragma once
#include <span>
#include <vector>

#include "stats/basis.hpp"
#include "stats/permutations.hpp"

namespace kendall_ext {

/// The cells of a term's factors, as in ModelTerm. A term without factors has no codes.
struct Cells {
  std::span<const Index> codes = {};
  std::span<const double> covariate = {};
};

/// The projection H onto a tested subspace, applied to rearranged rows of residuals.
///
/// The subspace of a factor is nearly constant within its cells. Then it is written as the cells'
/// indicators plus a few dense vectors, and a permutation costs little more than the cells' sums.
class Projection {
 public:
  /// The rows must outlive it.
  Projection(const Basis& tested, Cells cells, MatrixView rows);

  /// A plan for `count` rearrangements, in batches that suit sums_of_squares.
  [[nodiscard]] PermutationPlan plan(Index count, std::uint64_t seed, double progress) const;

  /// Writes ‖HE‖² for each rearrangement, in which row i of E is signs[i]·rows[order[i]].
  /// @param orders (count, n)
  /// @param signs (count, n), or none for all +1.
  void sums_of_squares(std::span<const Index> orders, std::span<const double> signs,
                       double* out) const;

  /// Calls `use` with the number of each rearrangement and the (rank, p) coordinates of its HE.
  void coordinates(std::span<const Index> orders, std::span<const double> signs,
                   Callback<Index, const double*> use) const;

  /// Σ Hᵢⱼ²·wᵢ·wⱼ over i ≠ j. If rows are independent and have squared lengths w, the variance of
  /// the sum of squares is proportional to it. With cells, only their part of H counts.
  [[nodiscard]] double variance(const double* w) const;

 private:
  void split_by_cells(const Basis& tested, Cells cells);
  void sum_cells(const Index* order, const double* signs, double* sums) const;

  MatrixView rows_;
  Index rank_;
  Basis dense_;
  std::vector<double> diagonal_;  ///< Of the H that `variance` uses.
  // These are empty if the whole subspace is dense.
  std::vector<Index> members_;        ///< The places, cell after cell.
  std::vector<Index> cell_ends_;      ///< In members_.
  std::vector<double> weights_;       ///< Beside members_; each cell's have unit length.
  std::vector<double> mix_;           ///< (rank, cells + dense): the subspace in those vectors.
  std::vector<double> cell_squares_;  ///< (cells, cells): the squared entries of H there.
};

}  // namespace kendall_ext
