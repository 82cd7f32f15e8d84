#pragma once
#include <span>
#include <vector>

#include "support/memory.hpp"
#include "support/parallel.hpp"
#include "svm/variables.hpp"

namespace kendall_ext {

/// Newton's method on the free variables. SMO needs ever more steps as C grows or gamma shrinks,
/// while one Cholesky factorisation solves for all free variables at once.
class FreeSet {
 public:
  /// @param kernel the upper triangle of their kernel matrix, in rows of free.size().
  /// @param precision the relative error of its values.
  FreeSet(std::vector<Index> free, Buffer kernel, double precision, Runner& runner);

  /// The cost of factorising `count` variables, in the cycles that the solver counts in.
  [[nodiscard]] static double cost(Index count);

  /// Better values for the variables, with the same sum. A variable that reaches a bound stays
  /// there and the others go on, until they are optimal or `credit` cycles are spent.
  [[nodiscard]] std::vector<double> improve(const Variables& variables, double& credit);

 private:
  void solve(std::vector<double>& x) const;
  void remove(Index p);
  [[nodiscard]] double* row(Index i) { return factor_.data() + i * n_; }
  [[nodiscard]] const double* row(Index i) const { return factor_.data() + i * n_; }

  std::vector<Index> free_;
  Index n_;
  Buffer factor_;  ///< Upper triangular R, with RᵀR = K + ridge.
  std::vector<char> removed_;
  Runner& runner_;
};

}  // namespace kendall_ext
