#pragma once
#include <optional>
#include <span>
#include <type_traits>

#include "kernels/formula.hpp"
#include "svm/single_kernel.hpp"

namespace kendall_ext {

/// Where a solver's kernel values come from: the tile engine, or a matrix that solvers share.
struct KernelSource {
  using Value = double;
  using Packed = Panels;

  const Records& shapes;
  Formula formula;
  /// Null, or the (n, n) matrix of D² for a stationary kernel and of the values for the others.
  const double* matrix = nullptr;

  /// The usual relative error of a value.
  [[nodiscard]] static double precision() { return 1e-15; }

  [[nodiscard]] double diagonal(Index i) const { return self_kernel(formula, shapes, i); }

  /// The memory that one row reads for each column.
  [[nodiscard]] Index column_bytes() const { return matrix ? 0 : 8 * shapes.record_size(); }
};

template <class Value>
[[nodiscard]] const simd::RowRoutines<Value>& row_routines() {
  if constexpr (std::is_same_v<Value, float>) {
    return simd::solver_routines().single_rows;
  } else {
    return simd::solver_routines().double_rows;
  }
}

/// A longer kernel row that has already been computed, and where the wanted columns lie in it.
template <class Value>
struct Superset {
  const Value* row = nullptr;
  const Index* positions = nullptr;

  void gather(Index begin, Index end, Value* out) const {
    for (Index c = begin; c < end; ++c) out[c - begin] = row[positions[c]];
  }
};

/// One row of a weighted sum of kernel rows.
template <class Value>
struct Term {
  Index shape;
  double weight;
  Value* row = nullptr;           ///< Where the row is, or is to be kept. Null if nowhere.
  bool known = false;             ///< Whether `row` already holds it.
  Superset<Value> superset = {};  ///< Where to copy an unknown row from, in place of computing it.
};

/// The kernel values of any shape against a fixed list of shapes.
/// Source is KernelSource or SingleKernel.
template <class Source>
class Columns {
 public:
  using Value = typename Source::Value;
  using Terms = std::span<const Term<Value>>;

  /// `ids` must outlive this object. Nothing is packed until prepare() is called.
  Columns(const Source& source, std::span<const Index> ids, Runner& runner);

  /// Call it before fill(), on one thread.
  void prepare();

  /// Writes columns `begin` to `end` of up to kTileRows rows. `begin` is a multiple of 16.
  void fill(std::span<const Index> rows, Index begin, Index end, Value* const* out) const;

  /// Writes each term's row to its place.
  void load(Terms terms);

  /// Adds Σ weight·row to `sums`, in the order of the terms whichever of them are known.
  void accumulate(Terms terms, double* sums);

 private:
  /// Prepares if some row must be computed, and returns the rough cost of one column.
  double prepare_for(Terms terms);

  /// Points `rows` to each term's columns `begin` to `end`, of which kTileRows may be unknown.
  void produce(Terms terms, Index begin, Index end, Value* scratch, const Value** rows) const;

  const Source& source_;
  std::span<const Index> ids_;
  Runner& runner_;
  std::optional<typename Source::Packed> panels_;
};

template <>
void Columns<KernelSource>::prepare();
template <>
void Columns<SingleKernel>::prepare();
template <>
void Columns<KernelSource>::fill(std::span<const Index>, Index, Index, double* const*) const;
template <>
void Columns<SingleKernel>::fill(std::span<const Index>, Index, Index, float* const*) const;

}  // namespace kendall_ext
