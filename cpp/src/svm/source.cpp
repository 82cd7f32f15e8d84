#include "svm/source.hpp"

#include <algorithm>
#include <array>

namespace kendall_ext {

Columns::Columns(const KernelSource& source, std::span<const Index> ids, Runner& runner)
    : source_(source), ids_(ids), runner_(runner) {
  if (source.matrix == nullptr) panels_.emplace(source.shapes, ids, runner);
}

void Columns::fill(std::span<const Index> rows, Index begin, Index end, double* const* out) const {
  const Index count = std::ssize(rows);
  if (panels_) {
    std::array<const double*, kTileRows> records{};
    for (Index r = 0; r < count; ++r) records[r] = source_.shapes[rows[r]];
    panels_->tile(source_.formula, std::span(records).first(count), begin, end, out);
    return;
  }
  for (Index r = 0; r < count; ++r) {
    const double* from = source_.matrix + rows[r] * source_.shapes.size();
    for (Index c = begin; c < end; ++c) out[r][c - begin] = from[ids_[c]];
    if (source_.formula.measure != simd::Measure::polynomial) {
      simd::routines().from_squared(out[r], end - begin, source_.formula, out[r]);
    }
  }
}

void Columns::accumulate(std::span<const Term> terms, double* sums) const {
  const Index n = std::ssize(ids_);
  const auto unknown = std::ranges::count(terms, false, &Term::known);
  // Known rows are read from memory, which wants long runs; new ones want a cached scratch block.
  const Index width = unknown > 0 ? 256 : 1024;
  const double column_flops = static_cast<double>(unknown) * (panels_ ? panels_->flops() : 60) +
                              10 * static_cast<double>(terms.size());
  const auto block = [&](Index task, int) {
    const Index begin = task * width;
    const Index end = std::min(n, begin + width);
    Buffer scratch(std::min(unknown, kTileRows) * width);
    std::array<Index, kTileRows> missing{};
    std::array<double*, kTileRows> targets{};
    std::array<const double*, 4 * kTileRows> rows{};
    std::array<double, 4 * kTileRows> weights{};
    for (auto term = terms.begin(); term != terms.end();) {
      if (term != terms.begin()) runner_.checkpoint();
      Index n_rows = 0;
      Index n_missing = 0;
      for (; term != terms.end() && n_missing < kTileRows && n_rows < std::ssize(rows); ++term) {
        double* row = term->row ? term->row + begin : scratch.data() + n_missing * width;
        if (!term->known) {
          missing[n_missing] = term->shape;
          targets[n_missing++] = row;
        }
        rows[n_rows] = row;
        weights[n_rows++] = term->weight;
      }
      fill(std::span(missing).first(n_missing), begin, end, targets.data());
      simd::routines().add_rows(rows.data(), weights.data(), n_rows, end - begin, sums + begin);
    }
  };
  runner_.parallel_for(ceil_div(n, width), column_flops * static_cast<double>(width), block);
}

}  // namespace kendall_ext
