#include "kernels/engine.hpp"

#include <algorithm>
#include <array>

#include "kernels/minors.hpp"
#include "linalg/small_products.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

/// ⟨ρ,ρ⟩ = ½‖ZᵀZ‖² + det ZᵀZ, and the part for orientation.
double self_product(const double* z, Index depth, Index m, Equivalence equivalence) {
  std::array<double, kMaxDim * kMaxDim*(kMaxDim + 1) / 2> gram;  // With room for all_minors.
  cross_product(z, z, depth, m, gram.data());
  const double squared = inner(gram.data(), gram.data(), m * m);
  double det = 0;
  if (!equivalence.allow_reflection && depth >= m) all_minors(gram.data(), m, m, &det);
  const double counted = equivalence.up < 0 ? 1 : gram[equivalence.up * (m + 1)];
  return 0.5 * squared + det + equivalence.orientation_weight * counted;
}

/// Turns a preshape in 3-D so that its first two rows are (a, 0, 0) and (b, c, 0).
void turn_to_triangular(double* z, Index depth) {
  // Those two rows, above an identity that records the turn.
  std::array<double, 15> rows{z[0], z[1], z[2], z[3], z[4], z[5], 1, 0, 0, 0, 1, 0, 0, 0, 1};
  for (const auto [row, p, q] : {std::array<Index, 3>{0, 0, 1}, {0, 0, 2}, {1, 1, 2}}) {
    const double x = rows[3 * row + p];
    const double y = rows[3 * row + q];
    if (const double squared = x * x + y * y; squared > 1e-280) {
      const double inverse = 1 / std::sqrt(squared);
      turn_columns(x * inverse, -y * inverse, p, q, 5, 3, rows.data());
    }
    rows[3 * row + q] = 0;
  }
  std::copy_n(rows.data(), 6, z);
  times_square(z + 6, &rows[6], depth - 2, 3, z + 6);
}

/// Columns per task: a strip of rows against them takes some tens of milliseconds at most.
Index task_columns(const Panels& columns) {
  return round_up(
      static_cast<Index>(2e7 / (columns.flops() * static_cast<double>(columns.m()))) + 1,
      kTileRows);
}

/// Rows per task: eight tasks or more if the rows allow, and otherwise whole huge pages of output,
/// since two threads that fault on the same one both have to clear it.
Index task_rows(Index n_rows, Index n_columns) {
  const Index page = ceil_div(524288, n_columns);
  return round_up(std::min({page, ceil_div(n_rows, 16), 8 * kTileRows}), kTileRows);
}

}  // namespace

Records::Records(ShapesView shapes, std::string_view name, Equivalence equivalence, Runner& runner)
    : n_(shapes.n), depth_(shapes.k - 1), m_(shapes.m) {
  const Normalizer helmert(shapes, name, true);
  data_ = Buffer(n_ * record_size());
  runner.parallel_ranges(n_, 2 * helmert.flops(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) write(helmert, i, i, equivalence);
  });
}

Records::Records(const Normalizer& helmert, Index m, Index begin, Index end,
                 Equivalence equivalence)
    : n_(end - begin),
      depth_(helmert.size() / m),
      m_(m),
      data_(Buffer::scratch(n_ * record_size())) {
  for (Index i = begin; i < end; ++i) write(helmert, i, i - begin, equivalence);
}

void Records::write(const Normalizer& helmert, Index specimen, Index i, Equivalence equivalence) {
  if (equivalence.up >= m_) {
    fail("up=", equivalence.up, " is no axis of shapes in ", m_, " dimensions. Axes count from 0.");
  }
  double* record = data_.data() + i * record_size();
  record[depth_ * m_ + 1] = helmert(specimen, record).log();
  if (m_ == 3 && depth_ >= 2 && equivalence.orientation_weight == 0)
    turn_to_triangular(record, depth_);
  record[depth_ * m_] = self_product(record, depth_, m_, equivalence);
}

template <class RecordOf>
void Panels::pack(Index begin, Index end, const RecordOf& record_of) {
  const Index size = depth_ * m_ + simd::kRecordExtras;
  std::array<const double*, simd::kMaxLanes> sources{};
  for (Index first = begin; first < end; first += simd::kMaxLanes) {
    const Index count = std::min(simd::kMaxLanes, end - first);
    for (Index i = 0; i < count; ++i) sources[i] = record_of(first + i);
    simd::routines().pack(sources.data(), count, size, data_.data() + first * size);
  }
}

Panels::Panels(ShapesView shapes, std::string_view name, Equivalence equivalence, Runner& runner)
    : n_(shapes.n), depth_(shapes.k - 1), m_(shapes.m) {
  const Normalizer helmert(shapes, name, true);
  data_ = Buffer(round_up(n_, simd::kMaxLanes) * (depth_ * m_ + simd::kRecordExtras));
  runner.parallel_ranges(n_, 2.5 * helmert.flops(), [&](Index begin, Index end) {
    const Records records(helmert, m_, begin, end, equivalence);
    pack(begin, end, [&](Index i) { return records[i - begin]; });
  });
}

Panels::Panels(const Records& records)
    : n_(records.size()),
      depth_(records.depth()),
      m_(records.m()),
      data_(Buffer::scratch(round_up(n_, simd::kMaxLanes) * records.record_size())) {
  pack(0, n_, [&](Index i) { return records[i]; });
}

Panels::Panels(const Records& records, Runner& runner)
    : Panels(records, nullptr, records.size(), runner) {}

Panels::Panels(const Records& records, std::span<const Index> ids, Runner& runner)
    : Panels(records, ids.data(), std::ssize(ids), runner) {}

Panels::Panels(const Records& records, const Index* ids, Index n, Runner& runner)
    : n_(n),
      depth_(records.depth()),
      m_(records.m()),
      data_(round_up(n, simd::kMaxLanes) * records.record_size()) {
  const double flops = 10.0 * static_cast<double>(records.record_size());
  runner.parallel_ranges(n, flops, [&](Index begin, Index end) {
    pack(begin, end, [&](Index i) { return records[ids ? ids[i] : i]; });
  });
}

void Panels::tile(const Formula& formula, std::span<const double* const> rows, Index begin,
                  Index end, double* const* out) const {
  const double* panels = data_.data() + begin * (depth_ * m_ + simd::kRecordExtras);
  simd::routines().tile({depth_, m_, rows.data(), std::ssize(rows), panels, end - begin, out},
                        formula);
}

void Panels::tile(const Formula& formula, const Records& records, Index first, Index count,
                  Index begin, Index end, double* out, Index stride) const {
  std::array<const double*, kTileRows> rows{};
  std::array<double*, kTileRows> outs{};
  for (Index done = 0; done < count; done += kTileRows) {
    const Index batch = std::min(kTileRows, count - done);
    for (Index r = 0; r < batch; ++r) {
      rows[r] = records[first + done + r];
      outs[r] = out + (done + r) * stride;
    }
    tile(formula, std::span(rows).first(batch), begin, end, outs.data());
  }
}

void fill_matrix(const Formula& formula, const Records& rows, const Panels& columns, double* out,
                 Runner& runner) {
  const Index n = columns.size();
  const Index height = task_rows(rows.size(), n);
  const Index strips = ceil_div(rows.size(), height);
  // With few rows, the columns are shared out as well.
  const Index width = round_up(ceil_div(n, ceil_div(16, strips)), kTileRows);
  const Index step = task_columns(columns);
  const double flops = columns.flops() * static_cast<double>(std::min(height, rows.size()) * width);
  runner.parallel_for(strips * ceil_div(n, width), flops, [&](Index task, int) {
    const Index first = task % strips * height;
    const Index stop = std::min(n, (task / strips + 1) * width);
    for (Index begin = task / strips * width; begin < stop; begin += step) {
      runner.checkpoint();
      columns.tile(formula, rows, first, std::min(height, rows.size() - first), begin,
                   std::min(stop, begin + step), out + first * n + begin, n);
    }
  });
}

void fill_symmetric(const Formula& formula, const Records& shapes, double* out, Runner& runner) {
  const Panels columns(shapes, runner);
  const Index n = shapes.size();
  const Index height = task_rows(n, n);
  const Index step = task_columns(columns);
  const Index strips = ceil_div(n, height);
  const double area = 0.5 * static_cast<double>(n * height);
  runner.parallel_for(strips, columns.flops() * area, [&](Index strip, int) {
    for (Index first = strip * height; first < std::min(n, (strip + 1) * height);
         first += kTileRows) {
      for (Index begin = first; begin < n; begin += step) {
        runner.checkpoint();
        columns.tile(formula, shapes, first, std::min(kTileRows, n - first), begin,
                     std::min(n, begin + step), out + first * n + begin, n);
      }
    }
  });
  const bool stationary = formula.measure == simd::Measure::gaussian;
  runner.parallel_for(strips, 20 * area, [&](Index task, int) {
    const Index first = (strips - 1 - task) * height;
    const Index last = std::min(n, first + height);
    for (Index left = 0; left < last; left += 8) {
      for (Index i = std::max(first, left); i < last; ++i) {
        for (Index j = left; j < std::min(i, left + 8); ++j) out[i * n + j] = out[j * n + i];
      }
    }
    // The closed form leaves a gaussian within rounding of 1 there; other measures are exact.
    for (Index i = first; stationary && i < last; ++i) out[i * n + i] = 1;
  });
}

void stream_blocks(const Formula& formula, const Records& rows, Index first, Index count,
                   const Panels& columns, Runner& runner, Callback<const Block&> consume) {
  Buffer values = Buffer::scratch(count * std::min(kBlockColumns, columns.size()));
  for (Index begin = 0; begin < columns.size(); begin += kBlockColumns) {
    if (begin > 0 && count > 1) runner.checkpoint();
    const Index width = std::min(kBlockColumns, columns.size() - begin);
    columns.tile(formula, rows, first, count, begin, begin + width, values.data(), width);
    consume({first, count, begin, width, values.data()});
  }
}

void for_each_strip(ShapesView queries, const Panels& columns, Equivalence equivalence,
                    Runner& runner, Callback<const Records&, Index> task) {
  check_layout(queries, "X", columns.k(), columns.m(), "the training set");
  const Normalizer helmert(queries, "X", true);
  const Index height = std::min(kTileRows, ceil_div(queries.n, runner.n_threads()));
  const double flops = columns.flops() * static_cast<double>(columns.size()) + helmert.flops();
  runner.parallel_for(ceil_div(queries.n, height), flops * static_cast<double>(height),
                      [&](Index strip, int) {
                        const Index first = strip * height;
                        const Index last = std::min(queries.n, first + height);
                        task(Records(helmert, queries.m, first, last, equivalence), first);
                      });
}

}  // namespace kendall_ext
