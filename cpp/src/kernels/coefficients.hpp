#pragma once
#include <span>
#include <vector>

#include "support/memory.hpp"

namespace kendall_ext {

/// The (centres, outputs) coefficients of a kernel expansion, laid out for fast weighted sums.
class Coefficients {
 public:
  /// @param values row-major (n_centres, n_outputs).
  Coefficients(std::span<const double> values, Index n_centres, Index n_outputs);

  /// The length of the sums that add() updates: n_outputs and some padding.
  [[nodiscard]] Index width() const { return width_; }

  /// sums[t] += Σⱼ kernel[j]·coefficient(first + j, t) for j below `count`.
  void add(const double* kernel, Index first, Index count, double* sums) const;

 private:
  Index n_centres_;
  Index width_;
  Buffer data_;                      ///< By output if there are few, and otherwise by centre.
  std::vector<const double*> rows_;  ///< Each centre's coefficients; empty if stored by output.
};

}  // namespace kendall_ext
