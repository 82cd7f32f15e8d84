#include "svm/source.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace kendall_ext {
namespace {

/// Copies the wanted columns out of longer rows, several at a time where they share positions.
/// Memory serves several streams faster than one.
template <class Value>
class Gatherer {
 public:
  Gatherer(Index begin, Index end) : begin_(begin), end_(end) {}

  void add(const Superset<Value>& superset, Value* out) {
    if (superset.positions != positions_) flush();
    positions_ = superset.positions;
    from_[count_] = superset.row;
    to_[count_] = out;
    if (++count_ < kStreams) return;
    const auto from = from_;
    const auto to = to_;
    const Index* positions = positions_ + begin_;
    for (Index c = 0; c < end_ - begin_; ++c) {
      const Index position = positions[c];
      for (Index s = 0; s < kStreams; ++s) to[s][c] = from[s][position];
    }
    count_ = 0;
  }

  void flush() {
    for (Index s = 0; s < count_; ++s)
      Superset<Value>{from_[s], positions_}.gather(begin_, end_, to_[s]);
    count_ = 0;
  }

 private:
  static constexpr Index kStreams = 4;

  Index begin_;
  Index end_;
  const Index* positions_ = nullptr;
  std::array<const Value*, kStreams> from_{};
  std::array<Value*, kStreams> to_{};
  Index count_ = 0;
};

}  // namespace

template <class Source>
Columns<Source>::Columns(const Source& source, std::span<const Index> ids, Runner& runner)
    : source_(source), ids_(ids), runner_(runner) {}

template <>
void Columns<KernelSource>::prepare() {
  if (source_.matrix == nullptr && !panels_) panels_.emplace(source_.shapes, ids_, runner_);
}

template <>
void Columns<KernelSource>::fill(std::span<const Index> rows, Index begin, Index end,
                                 double* const* out) const {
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

template <>
void Columns<SingleKernel>::prepare() {
  if (!panels_) panels_.emplace(source_, ids_, runner_);
}

template <>
void Columns<SingleKernel>::fill(std::span<const Index> rows, Index begin, Index end,
                                 float* const* out) const {
  if (panels_) panels_->tile(rows, begin, end, out);
}

template <class Source>
void Columns<Source>::produce(Terms terms, Index begin, Index end, Value* scratch,
                              const Value** rows) const {
  std::array<Index, kTileRows> missing{};
  std::array<Value*, kTileRows> targets{};
  Index count = 0;
  Gatherer<Value> gatherer(begin, end);
  for (const Term<Value>& term : terms) {
    Value* row = term.row ? term.row + begin : std::exchange(scratch, scratch + (end - begin));
    *rows++ = row;
    if (term.known) continue;
    if (term.superset.row != nullptr) {
      gatherer.add(term.superset, row);
      continue;
    }
    missing[count] = term.shape;
    targets[count++] = row;
  }
  gatherer.flush();
  if (count > 0) fill(std::span(missing).first(count), begin, end, targets.data());
}

template <class Source>
double Columns<Source>::prepare_for(Terms terms) {
  double flops = 0;
  for (const Term<Value>& term : terms) {
    const bool computed = !term.known && term.superset.row == nullptr;
    if (computed) prepare();
    flops += term.known ? 10 : computed && panels_ ? panels_->flops() : 40;
  }
  return flops;
}

template <class Source>
void Columns<Source>::load(Terms terms) {
  const Index n = std::ssize(ids_);
  const Index n_tasks = ceil_div(std::ssize(terms), kTileRows);
  const double flops = prepare_for(terms) * static_cast<double>(n) / static_cast<double>(n_tasks);
  runner_.parallel_for(n_tasks, flops, [&](Index task, int) {
    const Terms rest = terms.subspan(task * kTileRows);
    std::array<const Value*, kTileRows> rows{};
    produce(rest.first(std::min(kTileRows, std::ssize(rest))), 0, n, nullptr, rows.data());
  });
}

template <class Source>
void Columns<Source>::accumulate(Terms terms, double* sums) {
  const Index n = std::ssize(ids_);
  const Index n_terms = std::ssize(terms);
  const Index unknown = std::ranges::count(terms, false, &Term<Value>::known);
  const double column_flops = prepare_for(terms);
  // Two threads that fault on one fresh page both clear it, so first share out whole rows.
  constexpr Index kTouched = 64;
  const auto touch = [&](Index task, int) {
    for (Index t = task * kTouched; t < std::min(n_terms, (task + 1) * kTouched); ++t) {
      if (terms[t].row != nullptr && !terms[t].known) terms[t].row[0] = 0;
    }
  };
  if (unknown * n > 262144) runner_.parallel_for(ceil_div(n_terms, kTouched), 1e6, touch);

  // Known rows are read from memory, which wants long runs; new ones want a cached scratch block.
  const Index most = 8 * unknown > n_terms ? 512 : 1024;
  const Index width = round_up(ceil_div(n, round_up(ceil_div(n, most), 2)), 32);
  const auto block = [&](Index task, int) {
    const Index begin = task * width;
    const Index end = std::min(n, begin + width);
    Buffer scratch(std::min(unknown, kTileRows) * width);
    std::array<const Value*, 4 * kTileRows> rows{};
    std::array<double, 4 * kTileRows> weights{};
    for (Index first = 0, count = 0; first < n_terms; first += count) {
      if (first > 0) runner_.checkpoint();
      // As many terms as make one tile of new rows.
      count = 0;
      for (Index fresh = 0;
           first + count < n_terms && fresh < kTileRows && count < std::ssize(rows); ++count) {
        weights[count] = terms[first + count].weight;
        fresh += terms[first + count].known ? 0 : 1;
      }
      produce(terms.subspan(first, count), begin, end, reinterpret_cast<Value*>(scratch.data()),
              rows.data());
      row_routines<Value>().add_rows(rows.data(), weights.data(), count, end - begin, sums + begin);
    }
  };
  runner_.parallel_for(ceil_div(n, width), column_flops * static_cast<double>(width), block);
}

template class Columns<KernelSource>;
template class Columns<SingleKernel>;

}  // namespace kendall_ext
