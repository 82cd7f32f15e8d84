#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "kendall_ext/svm.hpp"
#include "svm/row_cache.hpp"
#include "svm/source.hpp"
#include "svm/variables.hpp"

namespace kendall_ext {

/// @throws std::invalid_argument naming an option that is out of range.
void check_solver(const SolverOptions& options);

/// The doubles of cache that a solver of n variables can use within `megabytes`.
[[nodiscard]] Index cache_length(Index n, double megabytes);

/// Solves the dual problem of variables.hpp by SMO with second-order selection.
///
/// A small problem takes plain steps, on rows that are computed when first needed. A large one
/// hands working sets to a child solver, and then computes full rows, in threaded batches, only
/// for the variables that moved. Shrinking is the same mechanism: the child gets the active set,
/// packed densely. Every level checks all its variables before it returns.
///
/// The path taken depends on neither the cache nor the threads.
class Solver {
 public:
  /// Problems up to this size take plain steps, and use one thread.
  static constexpr Index kPlainSize = 2048;

  /// @param ids each variable's shape in the source.
  /// @param cache memory for kernel rows, which may be of any size.
  Solver(const KernelSource& source, std::vector<Index> ids, Variables start,
         std::span<double> cache, Runner& runner);

  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// The state, which a caller may save, restore or change as long as it stays consistent.
  Variables variables;

  [[nodiscard]] std::span<const Index> ids() const { return ids_; }

  /// Continues from the present state.
  /// @param share the fraction of the whole call that this solve is, for progress reports.
  SolverReport solve(const SolverOptions& options, double share = 0);

  /// Sets some variables, and updates the gradient.
  void move(std::span<const Index> which, std::span<const double> values);

  /// Fixes variable i at 0, after passing its value to the most similar variables with room.
  void hold_out(Index i);

 private:
  struct Budget;

  Solver(Solver& parent, std::span<const Index> subset);

  [[nodiscard]] bool is_plain() const { return variables.size() <= kPlainSize; }
  [[nodiscard]] simd::DualState state();
  [[nodiscard]] Superset find_above(Index i) const;
  [[nodiscard]] double rounding_noise() const;
  [[nodiscard]] Index working_size() const;
  [[nodiscard]] std::span<double> lend_cache(Index child_size);
  double* new_row(Index i, const double* pinned = nullptr);
  void load_all_rows();
  const double* row(Index i, const double* pinned = nullptr);

  double optimise(double tol, Budget& budget, double share);
  void optimise_subset(std::span<const Index> subset, double tol, Budget& budget);
  void take_steps(simd::Extremes extremes, double tol, Budget& budget);
  void try_newton(Budget& budget);

  const KernelSource& source_;
  Runner& runner_;
  std::vector<Index> ids_;
  std::vector<double> diagonal_;
  RowCache cache_;
  Columns columns_;
  Index last_moved_ = 0;     ///< How many variables the last move() changed.
  Index rows_computed_ = 0;  ///< How many rows were computed one at a time.
  Solver* parent_ = nullptr;
  /// Where the variables lie in the parent, in its parent, and so on.
  std::vector<std::vector<Index>> positions_;
};

}  // namespace kendall_ext
