#pragma once
#include <span>
#include <string_view>

#include "geometry/preshape.hpp"
#include "simd/routines.hpp"
#include "support/memory.hpp"
#include "support/parallel.hpp"

// The portable side of the tile engine: shapes in the two layouts that it reads.

namespace kendall_ext {

using simd::Formula;

/// Preshapes as the rows of a tile: one record each (see simd/routines.hpp).
class Records {
 public:
  /// @param name what error messages call the shapes.
  Records(ShapesView shapes, std::string_view name, Equivalence equivalence, Runner& runner);

  /// Only the specimens from `begin` to `end`, on the calling thread and in scratch memory.
  Records(const Normalizer& helmert, Index m, Index begin, Index end, Equivalence equivalence);

  [[nodiscard]] Index size() const { return n_; }
  [[nodiscard]] Index depth() const { return depth_; }
  [[nodiscard]] Index m() const { return m_; }
  [[nodiscard]] Index record_size() const { return depth_ * m_ + simd::kRecordExtras; }
  [[nodiscard]] const double* operator[](Index i) const { return data_.data() + i * record_size(); }

  /// ⟨ρ,ρ⟩ of shape i.
  [[nodiscard]] double squared_norm(Index i) const { return (*this)[i][depth_ * m_]; }

 private:
  void write(const Normalizer& helmert, Index specimen, Index i, Equivalence equivalence);

  Index n_;
  Index depth_;
  Index m_;
  Buffer data_;
};

/// Preshapes as the columns of a tile: records interleaved across SIMD lanes.
class Panels {
 public:
  Panels(const Records& records, Runner& runner);

  /// On the calling thread and in scratch memory.
  explicit Panels(const Records& records);

  /// Straight from raw shapes, which saves holding all their records.
  Panels(ShapesView shapes, std::string_view name, Equivalence equivalence, Runner& runner);

  /// Only the records `ids`, in that order.
  Panels(const Records& records, std::span<const Index> ids, Runner& runner);

  [[nodiscard]] Index size() const { return n_; }
  [[nodiscard]] Index k() const { return depth_ + 1; }
  [[nodiscard]] Index m() const { return m_; }

  /// The rough cost of one pair, for Runner.
  [[nodiscard]] double flops() const { return static_cast<double>(2 * depth_ * m_ * m_ + 100); }

  /// The panels from this column on, which is a multiple of simd::kMaxLanes.
  [[nodiscard]] const double* from(Index column) const {
    return data_.data() + column * (depth_ * m_ + simd::kRecordExtras);
  }

  /// Writes the values of each record in `rows` against columns `begin` to `end` to its `out`.
  /// `begin` is a multiple of simd::kMaxLanes.
  void tile(const Formula& formula, std::span<const double* const> rows, Index begin, Index end,
            double* const* out) const;

  /// The same for `count` consecutive records, whose outputs lie `stride` apart.
  void tile(const Formula& formula, const Records& records, Index first, Index count, Index begin,
            Index end, double* out, Index stride) const;

 private:
  Panels(const Records& records, const Index* ids, Index n, Runner& runner);

  /// Fills the columns from `begin` to `end` with the records that record_of(column) points to.
  template <class RecordOf>
  void pack(Index begin, Index end, const RecordOf& record_of);

  Index n_;
  Index depth_;
  Index m_;
  Buffer data_;
};

/// Rows that the engine takes at once. Callers do best with multiples of it.
inline constexpr Index kTileRows = 32;

/// Writes the (rows.size(), columns.size()) matrix.
void fill_matrix(const Formula& formula, const Records& rows, const Panels& columns, double* out,
                 Runner& runner);

/// Writes the matrix of the shapes against themselves: half is computed and half mirrored.
void fill_symmetric(const Formula& formula, const Records& shapes, double* out, Runner& runner);

/// A block of values that stays in cache: rows first… against columns begin….
struct Block {
  Index first;
  Index n_rows;
  Index begin;
  Index n_columns;
  const double* values;  ///< Row-major (n_rows, n_columns).

  [[nodiscard]] const double* row(Index r) const { return values + r * n_columns; }
};

/// Columns per Block. A sum over one row's blocks is cut at these bounds whatever the batch.
inline constexpr Index kBlockColumns = 512;

/// Passes the values of `count` records, from `first` on, against all columns to `consume`, block
/// by block in column order.
void stream_blocks(const Formula& formula, const Records& rows, Index first, Index count,
                   const Panels& columns, Runner& runner, Callback<const Block&> consume);

/// Cuts raw query shapes into strips of at most kTileRows and calls task(records, first) for each,
/// in parallel. Memory does not grow with the number of queries.
/// @throws std::invalid_argument if the queries are invalid or have another k or m.
void for_each_strip(ShapesView queries, const Panels& columns, Equivalence equivalence,
                    Runner& runner, Callback<const Records&, Index> task);

}  // namespace kendall_ext
