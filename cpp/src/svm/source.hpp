#pragma once
#include <optional>
#include <span>

#include "kernels/formula.hpp"

namespace kendall_ext {

/// Where a solver's kernel values come from: the tile engine, or a matrix that solvers share.
struct KernelSource {
  const Records& shapes;
  Formula formula;
  /// Null, or the (n, n) matrix of D² for a stationary kernel and of the values for the others.
  const double* matrix = nullptr;
};

/// One row of a weighted sum of kernel rows.
struct Term {
  Index shape;
  double weight;
  double* row = nullptr;  ///< Where the row is, or is to be kept. Null if nowhere.
  bool known = false;     ///< Whether `row` already holds it.
};

/// The kernel values of any shape against a fixed list of shapes.
class Columns {
 public:
  /// `ids` must outlive this object.
  Columns(const KernelSource& source, std::span<const Index> ids, Runner& runner);

  /// Writes columns `begin` to `end` of up to kTileRows rows. `begin` is a multiple of 8.
  void fill(std::span<const Index> rows, Index begin, Index end, double* const* out) const;

  /// Adds Σ weight·row to `sums`, in the order of the terms whichever of them are known.
  void accumulate(std::span<const Term> terms, double* sums) const;

 private:
  const KernelSource& source_;
  std::span<const Index> ids_;
  Runner& runner_;
  std::optional<Panels> panels_;
};

}  // namespace kendall_ext
