#include "svm/solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "svm/free_set.hpp"

namespace kendall_ext {
namespace {

constexpr Index kSmallestWorkingSet = 320;
constexpr Index kLargestWorkingSet = 3072;
constexpr Index kSmallestToShrink = 192;

/// The doubles of cache that the subproblems of n variables can use without clearing its rows.
Index room_for_children(Index n) {
  return std::min(n * n / 3, 5 * kLargestWorkingSet * kLargestWorkingSet / 4);
}

}  // namespace

/// What all levels of one solve share.
template <class Source>
struct BasicSolver<Source>::Budget {
  std::int64_t steps_left;
  /// Cycles spent on SMO steps, less those spent on Newton's method. Newton's method runs only on
  /// credit, so it can at worst double the time of a problem that it does not help.
  double credit = 0;
};

template <class Source>
BasicSolver<Source>::BasicSolver(const Source& source, std::vector<Index> ids, Variables start,
                                 std::span<double> cache, Runner& runner)
    : variables(std::move(start)),
      source_(source),
      runner_(runner),
      ids_(std::move(ids)),
      diagonal_(variables.padded_size()),
      cache_(variables.size(), variables.padded_size(), cache,
             room_for_children(variables.padded_size())),
      columns_(source, ids_, runner) {
  for (Index i = 0; i < variables.size(); ++i) {
    diagonal_[i] = source.diagonal(ids_[i]);
  }
}

template <class Source>
BasicSolver<Source>::BasicSolver(BasicSolver& parent, std::span<const Index> subset)
    : BasicSolver(parent.source_, pick(parent.ids_, subset), Variables(parent.variables, subset),
                  parent.lend_cache(std::ssize(subset)), parent.runner_) {
  parent_ = &parent;
  positions_.emplace_back(subset.begin(), subset.end());
  for (const std::vector<Index>& above : parent.positions_)
    positions_.push_back(pick(above, subset));
}

template <class Source>
std::span<double> BasicSolver<Source>::lend_cache(Index child_size) {
  if (is_plain()) return cache_.spare();
  // Memory holds more of a shrunk problem's short rows, which are also needed far more often.
  const bool shrinking = child_size > working_size();
  const Index room = std::ssize(cache_.unused()) * Index{sizeof(double)} / Index{sizeof(Value)};
  if (shrinking && 2 * room < child_size * child_size) cache_.clear();
  return cache_.unused();
}

/// Small sets waste the fewest kernel rows. Larger ones pay where each round must scan many
/// variables, and where many free ones keep moving each other.
template <class Source>
Index BasicSolver<Source>::working_size() const {
  Index n_free = 0;
  for (Index i = 0; i < variables.size(); ++i) n_free += variables.is_free(i) ? 1 : 0;
  const Index least = std::min<Index>(variables.size() / 24, 1024);
  return std::clamp(std::max(2 * n_free / 5, least), kSmallestWorkingSet, kLargestWorkingSet);
}

template <class Source>
simd::DualState BasicSolver<Source>::state() {
  return {variables.padded_size(), variables.gradient.data(), variables.up.data(),
          variables.down.data(), diagonal_.data()};
}

/// The row of variable i in the nearest level above that has it.
template <class Source>
auto BasicSolver<Source>::find_above(Index i) const -> Superset<Value> {
  const BasicSolver* level = parent_;
  for (const std::vector<Index>& positions : positions_) {
    if (const Value* whole = level->cache_.find(positions[i])) return {whole, positions.data()};
    level = level->parent_;
  }
  return {};
}

/// How far rounding alone can move a gradient. No smaller gap can be told from 0.
template <class Source>
double BasicSolver<Source>::rounding_noise() const {
  double squared = 0;
  for (Index i = 0; i < variables.size(); ++i) {
    const double term = variables.beta[i] * diagonal_[i];
    squared += term * term;
  }
  return source_.precision() * std::sqrt(squared);
}

template <class Source>
auto BasicSolver<Source>::new_row(Index i, const Value* pinned) -> Value* {
  Value* values = cache_.insert(i, pinned);
  // Only plain steps read the padding.
  if (is_plain()) std::fill(values + variables.size(), values + variables.padded_size(), Value{});
  return values;
}

template <class Source>
auto BasicSolver<Source>::row(Index i, const Value* pinned) -> const Value* {
  if (const Value* cached = cache_.find(i)) return cached;
  const Index n = variables.size();
  Value* values = new_row(i, pinned);
  // A small parent will want the whole row anyway, so it computes it now.
  if (parent_ != nullptr && parent_->is_plain()) parent_->row(positions_[0][i]);
  if (const Superset<Value> superset = find_above(i); superset.row != nullptr) {
    superset.gather(0, n, values);
  } else {
    columns_.prepare();
    columns_.fill(std::span(ids_).subspan(i, 1), 0, n, &values);
    // One row reads all the shapes. If they overflow the CPU's cache, a tile is many times cheaper
    // by the row, so a solver that has needed this many takes the rest at once.
    const bool bulky = n * source_.column_bytes() > 2'000'000;
    if (bulky && ++rows_computed_ == n / 10) load_all_rows();
  }
  return values;
}

template <class Source>
void BasicSolver<Source>::move(std::span<const Index> which, std::span<const double> values) {
  const Index n = variables.size();
  std::vector<Term<Value>> terms;
  std::vector<Index> stale;
  for (Index c = 0; c < std::ssize(which); ++c) {
    const Index i = which[c];
    if (values[c] == variables.beta[i]) continue;
    Value* kept = cache_.find(i);
    Term<Value>& term =
        terms.emplace_back(Term<Value>{ids_[i], variables.beta[i] - values[c], kept, !!kept});
    if (!kept) term.superset = find_above(i);
    variables.set(i, values[c]);
    // A variable on a bound seldom moves again, so a large problem keeps only the free ones' rows.
    const bool wanted = is_plain() || variables.is_free(i);
    if (kept && !wanted) stale.push_back(i);
    if (!kept && wanted && !cache_.full()) term.row = new_row(i);
  }
  if (!is_plain() || !std::ranges::all_of(terms, &Term<Value>::known)) {
    columns_.accumulate(terms, variables.gradient.data());
  } else {
    std::vector<const Value*> rows(terms.size());
    std::vector<double> weights(terms.size());
    std::ranges::transform(terms, rows.begin(), &Term<Value>::row);
    std::ranges::transform(terms, weights.begin(), &Term<Value>::weight);
    row_routines<Value>().add_rows(rows.data(), weights.data(), std::ssize(rows), n,
                                   variables.gradient.data());
  }
  for (const Index i : stale) cache_.erase(i);
  last_moved_ = std::ssize(terms);
}

template <class Source>
void BasicSolver<Source>::load_all_rows() {
  std::vector<Term<Value>> terms;
  for (Index i = 0; i < variables.size() && !cache_.full(); ++i) {
    if (!cache_.find(i)) terms.push_back({ids_[i], 0, new_row(i), false, find_above(i)});
  }
  if (!terms.empty()) columns_.load(terms);
}

template <class Source>
void BasicSolver<Source>::hold_out(Index i) {
  std::vector<Index> which{i};
  std::vector<double> values{0.0};
  double left = variables.beta[i];
  if (left != 0) {
    const Value* kernel = row(i);
    const bool rising = left > 0;
    const auto limit = [&](Index j) { return rising ? variables.ceiling(j) : variables.floor(j); };
    std::vector<std::pair<double, Index>> nearest;
    for (Index j = 0; j < variables.size(); ++j) {
      if (j != i && limit(j) != variables.beta[j]) {
        nearest.emplace_back(2 * kernel[j] - diagonal_[j] + (variables.is_free(j) ? 1e3 : 0), j);
      }
    }
    while (left != 0 && !nearest.empty()) {
      std::iter_swap(std::ranges::max_element(nearest), nearest.end() - 1);
      const Index j = nearest.back().second;
      nearest.pop_back();
      const double room = limit(j) - variables.beta[j];
      const bool fills = std::abs(room) <= std::abs(left);
      which.push_back(j);
      values.push_back(fills ? limit(j) : variables.beta[j] + left);
      left = fills ? left - room : 0;
    }
  }
  move(which, values);
  variables.bound(i, 0, 0);
}

template <class Source>
SolverReport BasicSolver<Source>::solve(double tol, std::int64_t steps, double share) {
  Budget budget{steps};
  const double gap = std::max(optimise(tol, budget, share), rounding_noise());
  variables.settle();
  return {steps - budget.steps_left, gap, gap < tol};
}

/// Returns the gap, once it is below tol or can be lowered no further.
template <class Source>
double BasicSolver<Source>::optimise(double tol, Budget& budget, double share) {
  std::vector<Index> working;
  double first_gap = 0;
  double reported = 0;
  for (bool first = true;; first = false) {
    const simd::Extremes extremes =
        row_routines<Value>().step_and_scan(state(), nullptr, nullptr, 0);
    const double gap = extremes.highest - extremes.lowest;
    const double goal = std::max(tol, rounding_noise() + 1e-15 * std::abs(extremes.highest));
    const bool done = !(gap >= goal) || budget.steps_left <= 0;
    if (share > 0) {
      first_gap = std::max(first_gap, gap);
      const double progress = done ? 1 : std::log(first_gap / gap) / std::log(2 * first_gap / tol);
      runner_.advance(share * std::max(0.0, progress - reported));
      reported = std::max(reported, progress);
    }
    if (done) return gap;
    if (!first) runner_.checkpoint();

    const std::int64_t steps_before = budget.steps_left;
    std::vector<Index> active;
    if (variables.size() > kSmallestToShrink && !(first && is_plain())) {
      active = active_set(variables, extremes);
    }
    // Repacking pays if most variables drop out, or if the rest can take plain steps.
    const Index fifths = !is_plain() && std::ssize(active) <= kPlainSize ? 4 : 2;
    if (!active.empty() && 5 * std::ssize(active) <= fifths * variables.size()) {
      optimise_subset(active, std::max(goal, 0.01 * gap), budget);
    } else if (is_plain()) {
      if (!first) try_newton(budget);
      take_steps(
          first ? extremes : row_routines<Value>().step_and_scan(state(), nullptr, nullptr, 0),
          goal, budget);
    } else {
      working = working_set(variables, extremes, working, working_size());
      optimise_subset(working, std::max(goal, 0.15 * gap), budget);
    }
    // Every round counts as a step at least, so that the budget ends even a stalled solve.
    if (budget.steps_left == steps_before) --budget.steps_left;
  }
}

template <class Source>
void BasicSolver<Source>::optimise_subset(std::span<const Index> subset, double tol,
                                          Budget& budget) {
  BasicSolver child(*this, subset);
  // If most of the last set moved, most rows of this one will be needed, and threads can load them.
  if (!is_plain() && child.is_plain() && 2 * last_moved_ > child.variables.size()) {
    child.load_all_rows();
  }
  child.optimise(tol, budget, 0);
  move(subset, child.variables.beta);
}

template <class Source>
void BasicSolver<Source>::take_steps(simd::Extremes extremes, double tol, Budget& budget) {
  const simd::RowRoutines<Value>& simd = row_routines<Value>();
  const simd::DualState dual = state();
  Variables& v = variables;
  const std::int64_t count = std::min<std::int64_t>(budget.steps_left, 48 + v.size() / 4);
  std::int64_t taken = 0;
  for (; taken < count && extremes.highest - extremes.lowest >= tol; ++taken) {
    const Index i = extremes.highest_at;
    const Value* row_i = row(i);
    const Index j = simd.best_partner(dual, row_i, diagonal_[i], extremes.highest);
    if (j < 0) break;
    const Value* row_j = row(j, row_i);
    const double curvature = std::max(diagonal_[i] + diagonal_[j] - 2 * row_i[j], 1e-12);
    const double slope = extremes.highest - (v.gradient[j] + v.down[j]);
    const double room_i = v.ceiling(i) - v.beta[i];
    const double room_j = v.beta[j] - v.floor(j);
    const double step = std::min({slope / curvature, room_i, room_j});
    v.set(i, step == room_i ? v.ceiling(i) : std::min(v.beta[i] + step, v.ceiling(i)));
    v.set(j, step == room_j ? v.floor(j) : std::max(v.beta[j] - step, v.floor(j)));
    extremes = simd.step_and_scan(dual, row_i, row_j, step);
  }
  budget.steps_left -= taken;
  budget.credit += static_cast<double>(taken * (v.size() * 2 + 200));
}

template <class Source>
void BasicSolver<Source>::try_newton(Budget& budget) {
  std::vector<Index> free;
  for (Index i = 0; i < variables.size(); ++i) {
    if (variables.is_free(i)) free.push_back(i);
  }
  const Index count = std::ssize(free);
  const double cost = FreeSet::cost(count) + static_cast<double>(count * variables.size());
  if (count < 3 || budget.credit < 2 * cost) return;
  budget.credit -= cost;

  Buffer kernel(count * count);
  for (Index a = 0; a < count; ++a) {
    const Value* values = row(free[a]);
    for (Index b = a; b < count; ++b) kernel[a * count + b] = values[free[b]];
  }
  const Variables before = variables;
  move(free, FreeSet(free, std::move(kernel), source_.precision(), runner_)
                 .improve(variables, budget.credit));
  // The objective is quadratic here, so the mean of the two slopes gives its exact change.
  const double level = before.gradient[free[0]] + before.up[free[0]];
  double gain = 0;
  for (const Index i : free) {
    const double slope = (before.gradient[i] + variables.gradient[i]) / 2 + before.up[i];
    gain += (variables.beta[i] - before.beta[i]) * (slope - level);
  }
  if (!(gain > 0)) variables = before;
}

template class BasicSolver<KernelSource>;
template class BasicSolver<SingleKernel>;

}  // namespace kendall_ext
