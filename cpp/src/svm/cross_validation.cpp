#include "kendall_ext/cross_validation.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "support/checks.hpp"
#include "svm/trial.hpp"

namespace kendall_ext {
namespace {

/// A fold, and where in the result each of its test specimens goes.
struct Split {
  Fold fold;
  std::vector<Index> slots;
  bool hold_out = false;  ///< The test specimens are in the training set, and left out one by one.
  Index held_out_class = -1;  ///< Their common class, where it changes the problem.
};

/// Whether decisions that are each off by `margin` could pick another class.
bool is_doubtful(const double* decisions, Index stride, Index n_classes, double margin) {
  if (n_classes == 2) return std::abs(decisions[0]) <= margin;
  double worst[kMaxClasses];
  double best[kMaxClasses];
  class_scores(decisions, stride, n_classes, worst, -margin);
  class_scores(decisions, stride, n_classes, best, margin);
  const double assured = *std::max_element(worst, worst + n_classes);
  return std::count_if(best, best + n_classes, [&](double s) { return s >= assured; }) > 1;
}

/// Runs splits over a grid, and gathers the scores.
class Search {
 public:
  Search(ShapesView shapes, std::span<const Index> labels, Index n_classes, const SvcGrid& grid,
         const SvcOptions& options, std::span<const double> weights, Index n_slots,
         const Execution& execution)
      : runner_(execution),
        records_(shapes, "X", equivalence_of(options.kernel), runner_),
        labels_(labels),
        n_classes_(n_classes),
        options_(options),
        weights_(weights),
        penalties_(grid.Cs.empty() ? std::vector{options.C} : grid.Cs),
        rising_(penalties_.size()),
        n_slots_(n_slots),
        doubtful_(n_slots) {
    check_svc(shapes.n, labels, n_classes, options, weights);
    for (const double C : penalties_) check_penalty(C);
    std::iota(rising_.begin(), rising_.end(), 0);
    std::ranges::sort(rising_, {}, [&](Index c) { return std::pair(penalties_[c], c); });
    Kernel kernel = options.kernel;
    for (const double gamma : grid.gammas) {
      kernel.gamma = gamma;
      check_kernel(kernel);
      kernels_.push_back(kernel);
    }
    if (kernels_.empty()) kernels_.push_back(kernel);
    for (Kernel& each : kernels_) {
      each = fit_kernel(records_, weighted_specimens(weights, shapes.n), each, runner_);
    }
    const double size = static_cast<double>(n_candidates()) * static_cast<double>(n_slots) *
                        static_cast<double>(score_width(n_classes));
    require_memory(8 * size, "The table of held-out scores");
    result_.scores.resize(static_cast<std::size_t>(size));
  }

  [[nodiscard]] Index n_candidates() const { return std::ssize(kernels_) * std::ssize(penalties_); }
  [[nodiscard]] bool was_doubtful(Index slot) const { return doubtful_[slot] != 0; }
  [[nodiscard]] HeldOutScores take_result() { return std::move(result_); }

  /// Computes the matrix that all solvers share, if it fits in half the cache.
  void share_matrix() {
    const auto n = static_cast<double>(records_.size());
    const double megabytes = 8 * n * n / (1024 * 1024);
    if (2 * megabytes > options_.solver.cache_size) return;
    Formula formula = kernel_formula(kernels_[0]);
    for (const Kernel& kernel : kernels_) {
      formula.careful_below = std::max(formula.careful_below, kernel_formula(kernel).careful_below);
    }
    if (is_stationary(kernels_[0])) formula.measure = simd::Measure::squared_embedding;
    matrix_ = Buffer(records_.size() * records_.size());
    fill_symmetric(formula, records_, matrix_.data(), runner_);
  }

  /// Goes back to the engine's values and to solve_once, whose last bits are a separate fit's.
  void solve_as_fits() {
    matrix_ = {};
    as_fits_ = true;
  }

  /// Runs each split under each kernel, in waves that are just large enough to fill the threads.
  /// @param share the fraction of the whole call that this is.
  void run(Index n_splits, const std::function<Split(Index)>& make_split, double share) {
    const Index n_pairs = n_classes_ * (n_classes_ - 1) / 2;
    const Index total = n_splits * std::ssize(kernels_);
    const Index wave = ceil_div(Index{16} * runner_.n_threads(), n_pairs);
    for (Index first = 0; first < total; first += wave) {
      std::vector<Split> splits;
      std::vector<Trial> trials;
      for (Index job = first; job < std::min(total, first + wave); ++job) {
        runner_.checkpoint();
        splits.push_back(make_split(job % n_splits));
        trials.push_back(make_trial(splits.back(), kernels_[job / n_splits]));
      }
      solve(trials, splits[0].hold_out, share / static_cast<double>(total));
      for (Index t = 0; t < std::ssize(trials); ++t) {
        score(trials[t], splits[t], (first + t) / n_splits);
      }
    }
  }

 private:
  Trial make_trial(const Split& split, const Kernel& kernel) {
    const std::vector<Index>& train = split.fold.train;
    TrainingSet training(train, labels_, n_classes_, options_, weights_, split.held_out_class);
    // Dividing the kernel by this training set's own variance is the same as dividing C.
    double factor = 1;
    if (!is_stationary(kernel)) {
      std::vector<Index> ids = train;
      std::erase_if(ids, [&](Index i) { return !weights_.empty() && weights_[i] == 0; });
      factor = kernel.divisor.value_or(1) /
               fit_kernel(records_, ids, options_.kernel, runner_).divisor.value_or(1);
    }
    std::vector<double> penalties;
    penalties.reserve(rising_.size());
    for (const Index c : rising_) penalties.push_back(factor * penalties_[c]);
    return {{records_, kernel_formula(kernel), matrix_.data()},
            std::move(training),
            std::move(penalties),
            split.fold.test,
            split.hold_out,
            as_fits_ && n_candidates() == 1,
            labels_};
  }

  void solve(std::vector<Trial>& trials, bool hold_out, double share_of_trial) {
    const Index n_pairs = trials[0].n_pairs();
    // With few problems, threads share the refits of each, and each solves the full one itself.
    const Index n_problems = std::ssize(trials) * n_pairs;
    const Index n_parts = hold_out && n_problems < Index{2} * runner_.n_threads()
                              ? runner_.n_threads() / std::gcd(n_problems, runner_.n_threads())
                              : 1;
    std::vector<Index> sizes(n_problems * n_parts);
    for (Index i = 0; i < std::ssize(sizes); ++i) {
      sizes[i] = trials[i / n_parts / n_pairs].pair_size(i / n_parts % n_pairs);
    }
    std::vector<SolverReport> reports(sizes.size());
    const double share = share_of_trial / static_cast<double>(n_pairs * n_parts);
    const double megabytes =
        options_.solver.cache_size - static_cast<double>(matrix_.size()) * 8 / (1024 * 1024);
    for_each_problem(sizes, megabytes, hold_out, runner_, [&](Index i, std::span<double> cache) {
      reports[i] = trials[i / n_parts / n_pairs].solve(i / n_parts % n_pairs, i % n_parts, n_parts,
                                                       options_.solver, share, cache, runner_);
    });
    for (const SolverReport& report : reports) result_.report.include(report);
  }

  void score(const Trial& trial, const Split& split, Index kernel) {
    const Index width = score_width(n_classes_);
    const bool look_for_doubt = split.hold_out && n_candidates() == 1;
    trial.score(runner_, [&](Index c, Index t, const double* decisions, Index stride) {
      const Index slot = split.slots[t];
      const Index candidate = rising_[c] * std::ssize(kernels_) + kernel;
      class_scores(decisions, stride, n_classes_,
                   &result_.scores[(candidate * n_slots_ + slot) * width]);
      // Two solutions within tol of the optimum have decisions within about tol of each other.
      if (look_for_doubt && is_doubtful(decisions, stride, n_classes_, 3 * options_.solver.tol)) {
        doubtful_[slot] = 1;
      }
    });
  }

  Runner runner_;
  Records records_;
  std::span<const Index> labels_;
  Index n_classes_;
  const SvcOptions& options_;
  std::span<const double> weights_;
  std::vector<double> penalties_;
  std::vector<Index> rising_;  ///< The positions of the penalties, from the smallest up.
  std::vector<Kernel> kernels_;
  Buffer matrix_;
  bool as_fits_ = false;
  Index n_slots_;
  std::vector<char> doubtful_;
  HeldOutScores result_;
};

}  // namespace

HeldOutScores cross_validate_svc(ShapesView shapes, std::span<const Index> labels, Index n_classes,
                                 std::span<const Fold> folds, const SvcGrid& grid,
                                 const SvcOptions& options, std::span<const double> weights,
                                 const Execution& execution) {
  if (folds.empty()) fail("cv gave no folds.");
  std::vector<Index> offsets{0};
  for (const Fold& fold : folds) {
    for (const std::vector<Index>* ids : {&fold.train, &fold.test}) {
      if (ids->empty() || std::ranges::min(*ids) < 0 || std::ranges::max(*ids) >= shapes.n) {
        fail("cv: fold ", offsets.size() - 1, " needs training and test indices from 0 to ",
             shapes.n - 1, ".");
      }
    }
    offsets.push_back(offsets.back() + std::ssize(fold.test));
  }
  Search search(shapes, labels, n_classes, grid, options, weights, offsets.back(), execution);
  search.share_matrix();
  const auto make_split = [&](Index f) {
    Split split{folds[f], std::vector<Index>(folds[f].test.size())};
    std::iota(split.slots.begin(), split.slots.end(), offsets[f]);
    return split;
  };
  search.run(std::ssize(folds), make_split, 1);
  return search.take_result();
}

HeldOutScores leave_one_out_svc(ShapesView shapes, std::span<const Index> labels, Index n_classes,
                                const SvcGrid& grid, const SvcOptions& options,
                                std::span<const double> weights, const Execution& execution) {
  Search search(shapes, labels, n_classes, grid, options, weights, shapes.n, execution);
  const std::vector<Index> all = weighted_specimens({}, shapes.n);
  const auto refit_each = [&](const std::vector<Index>& specimens, double share) {
    const auto make_split = [&](Index s) {
      Split split{{all, {specimens[s]}}, {specimens[s]}};
      split.fold.train.erase(split.fold.train.begin() + specimens[s]);
      return split;
    };
    search.run(std::ssize(specimens), make_split, share);
  };
  if (!is_stationary(options.kernel) && !options.kernel.divisor) {
    search.share_matrix();  // Each training set has its own divisor, and so its own solution.
    refit_each(all, 1);
    return search.take_result();
  }

  // Specimens share a full solution if leaving out any of them leaves the same bounds on the rest:
  // balanced weights change with the class, and the last specimen of a class takes it along.
  const TrainingSet whole(all, labels, n_classes, options, weights);
  std::vector<std::vector<Index>> groups(n_classes + 1);
  for (const Index i : all) {
    const bool matters =
        (weights.empty() || weights[i] > 0) && (options.balanced || whole.size(labels[i]) == 1);
    groups[matters ? labels[i] : n_classes].push_back(i);
  }
  std::vector<Split> splits;
  for (Index g = 0; g <= n_classes; ++g) {
    if (!groups[g].empty())
      splits.push_back({{all, groups[g]}, groups[g], true, g < n_classes ? g : -1});
  }
  if (std::ssize(splits) * search.n_candidates() > 1) search.share_matrix();
  search.run(std::ssize(splits), [&](Index s) { return splits[s]; }, 0.95);

  std::vector<Index> doubtful = all;
  std::erase_if(doubtful, [&](Index i) { return !search.was_doubtful(i); });
  search.solve_as_fits();
  refit_each(doubtful, 0.05);
  return search.take_result();
}

}  // namespace kendall_ext
