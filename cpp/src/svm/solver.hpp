#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "kendall_ext/svm.hpp"
#include "svm/problem.hpp"
#include "svm/row_cache.hpp"
#include "svm/source.hpp"
#include "svm/variables.hpp"

namespace kendall_ext {

/// Solves the dual problem of variables.hpp by SMO with second-order selection.
///
/// A small problem takes plain steps, on rows that are computed when first needed. A large one
/// hands working sets to a child solver, and then computes full rows, in threaded batches, only
/// for the variables that moved. Shrinking is the same mechanism: the child gets the active set,
/// packed densely. Every level checks all its variables before it returns.
///
/// The path taken depends on neither the cache nor the threads. Source is KernelSource or
/// SingleKernel, whose rows are cached in its own precision. All sums are in double.
template <class Source>
class BasicSolver {
 public:
  using Value = typename Source::Value;

  /// Problems up to this size take plain steps, and use one thread.
  static constexpr Index kPlainSize = 2048;

  /// @param ids each variable's shape in the source.
  /// @param cache memory for kernel rows, which may be of any size.
  BasicSolver(const Source& source, std::vector<Index> ids, Variables start,
              std::span<double> cache, Runner& runner);

  BasicSolver(const BasicSolver&) = delete;
  BasicSolver& operator=(const BasicSolver&) = delete;

  /// The state, which a caller may save, restore or change as long as it stays consistent.
  Variables variables;

  [[nodiscard]] std::span<const Index> ids() const { return ids_; }

  /// Continues from the present state.
  /// @param share the fraction of the whole call that this solve is, for progress reports.
  SolverReport solve(double tol, std::int64_t steps, double share);
  SolverReport solve(const SolverOptions& options, double share = 0) {
    return solve(options.tol, allowed_steps(options, variables.size()), share);
  }

  /// Sets some variables, and updates the gradient.
  void move(std::span<const Index> which, std::span<const double> values);

  /// Fixes variable i at 0, after passing its value to the most similar variables with room.
  void hold_out(Index i);

 private:
  struct Budget;

  BasicSolver(BasicSolver& parent, std::span<const Index> subset);

  [[nodiscard]] bool is_plain() const { return variables.size() <= kPlainSize; }
  [[nodiscard]] simd::DualState state();
  [[nodiscard]] Superset<Value> find_above(Index i) const;
  [[nodiscard]] double rounding_noise() const;
  [[nodiscard]] Index working_size() const;
  [[nodiscard]] std::span<double> lend_cache(Index child_size);
  Value* new_row(Index i, const Value* pinned = nullptr);
  void load_all_rows();
  const Value* row(Index i, const Value* pinned = nullptr);

  double optimise(double tol, Budget& budget, double share);
  void optimise_subset(std::span<const Index> subset, double tol, Budget& budget);
  void take_steps(simd::Extremes extremes, double tol, Budget& budget);
  void try_newton(Budget& budget);

  const Source& source_;
  Runner& runner_;
  std::vector<Index> ids_;
  std::vector<double> diagonal_;
  RowCache<Value> cache_;
  Columns<Source> columns_;
  Index last_moved_ = 0;     ///< How many variables the last move() changed.
  Index rows_computed_ = 0;  ///< How many rows were computed one at a time.
  BasicSolver* parent_ = nullptr;
  /// Where the variables lie in the parent, in its parent, and so on.
  std::vector<std::vector<Index>> positions_;
};

using Solver = BasicSolver<KernelSource>;

}  // namespace kendall_ext
