#pragma once
#include <span>
#include <vector>

#include "svm/one_vs_one.hpp"

namespace kendall_ext {

/// One training set under one kernel, solved for each C of a path and scored on test specimens.
class Trial {
 public:
  /// @param penalties the values of C, ascending.
  /// @param test if `hold_out`, ascending specimens of the training set, each left out in turn.
  /// @param as_fit solves exactly as fit_svc does, for one penalty and without hold-outs.
  Trial(const KernelSource& source, TrainingSet training, std::vector<double> penalties,
        std::vector<Index> test, bool hold_out, bool as_fit, std::span<const Index> labels);

  [[nodiscard]] Index n_pairs() const { return std::ssize(pairs_); }
  [[nodiscard]] Index pair_size(Index p) const { return training_.size(pairs_[p]); }

  /// Solves class pair p along the path. Several threads may share its held-out specimens, each
  /// taking one `part` of `n_parts`.
  SolverReport solve(Index p, Index part, Index n_parts, const SolverOptions& options, double share,
                     std::span<double> cache, Runner& runner);

  /// After all pairs are solved, calls consume(c, t, decisions, stride) with the pair decisions
  /// for each penalty c and test specimen t, from several threads.
  void score(Runner& runner, Callback<Index, Index, const double*, Index> consume) const;

 private:
  SolverReport hold_out_each(Solver& solver, Index p, Index c, Index part, Index n_parts,
                             const SolverOptions& options, double share, Runner& runner);
  [[nodiscard]] Index refit_at(Index c, Index t, ClassPair pair) const;

  KernelSource source_;
  TrainingSet training_;
  std::vector<double> penalties_;
  std::vector<Index> test_;
  bool as_fit_;
  std::span<const Index> labels_;
  Index n_classes_;
  std::vector<ClassPair> pairs_;
  std::vector<PairSolution> solutions_;  ///< (penalties, pairs)
  /// With hold-outs, (penalties, test, classes): the refitted decision against each other class,
  /// or NaN where the full solution stands.
  std::vector<double> refits_;
};

}  // namespace kendall_ext
