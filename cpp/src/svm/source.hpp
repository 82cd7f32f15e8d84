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

/// A longer kernel row that has already been computed, and where the wanted columns lie in it.
struct Superset {
  const double* row = nullptr;
  const Index* positions = nullptr;

  void gather(Index begin, Index end, double* out) const {
    for (Index c = begin; c < end; ++c) out[c - begin] = row[positions[c]];
  }
};

/// One row of a weighted sum of kernel rows.
struct Term {
  Index shape;
  double weight;
  double* row = nullptr;   ///< Where the row is, or is to be kept. Null if nowhere.
  bool known = false;      ///< Whether `row` already holds it.
  Superset superset = {};  ///< Where to copy an unknown row from, in place of computing it.
};

/// The kernel values of any shape against a fixed list of shapes.
class Columns {
 public:
  /// `ids` must outlive this object. Nothing is packed until prepare() is called.
  Columns(const KernelSource& source, std::span<const Index> ids, Runner& runner);

  /// Call it before fill(), on one thread.
  void prepare();

  /// Writes columns `begin` to `end` of up to kTileRows rows. `begin` is a multiple of 8.
  void fill(std::span<const Index> rows, Index begin, Index end, double* const* out) const;

  /// Writes each term's row to its place.
  void load(std::span<const Term> terms);

  /// Adds Σ weight·row to `sums`, in the order of the terms whichever of them are known.
  void accumulate(std::span<const Term> terms, double* sums);

 private:
  /// Prepares if some row must be computed, and returns the rough cost of one column.
  double prepare_for(std::span<const Term> terms);

  /// Points `rows` to each term's columns `begin` to `end`, of which kTileRows may be unknown.
  void produce(std::span<const Term> terms, Index begin, Index end, double* scratch,
               const double** rows) const;

  const KernelSource& source_;
  std::span<const Index> ids_;
  Runner& runner_;
  std::optional<Panels> panels_;
};

}  // namespace kendall_ext
