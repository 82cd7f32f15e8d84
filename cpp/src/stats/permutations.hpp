#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "support/checks.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

// The driver of every permutation test. A test supplies the statistics of a batch of permutations;
// the driver owns the seeds, the threads, progress and cancellation.

namespace kendall_ext {

void check_permutations(Index count, Index least);

/// The specimens of each unit of related specimens, in rising order.
class Units {
 public:
  /// @param codes one for each of the n specimens, from 0 to n − 1 and equal within a unit. Without
  ///   codes each specimen is a unit. Units are numbered in the order of their first specimens.
  Units(std::span<const Index> codes, Index n);

  [[nodiscard]] Index count() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Index n_specimens() const { return std::ssize(members_); }
  [[nodiscard]] std::span<const Index> operator[](Index unit) const {
    return {members_.data() + starts_[unit], members_.data() + starts_[unit + 1]};
  }

 private:
  std::vector<Index> starts_;
  std::vector<Index> members_;
};

/// Draws permutations that move whole units. A unit can take the place only of one of its own
/// size, member for member. Where most sizes differ, permute the units' means instead.
class Shuffle {
 public:
  /// Every permutation of n items is equally likely.
  explicit Shuffle(Index n) : Shuffle(Units({}, n)) {}

  /// @param strata none, or a code for each unit: then units also stay within their stratum.
  explicit Shuffle(Units units, std::span<const Index> strata = {});

  [[nodiscard]] Index size() const { return units_.n_specimens(); }

  /// Place i gets specimen order[i].
  void draw(RandomStream& random, std::span<Index> order) const;

 private:
  Units units_;
  std::vector<Index> sorted_;  ///< The units, with those that can change places side by side.
  std::vector<Index> ends_;    ///< Of each such run.
};

/// +1 or −1, for a test that changes signs.
inline double random_sign(RandomStream& random) { return random.uniform() < 0.5 ? -1 : 1; }

struct PermutationPlan {
  Index count = 0;
  std::uint64_t seed = 0;
  double flops = 0;       ///< The rough cost of one permutation.
  Index width = 1;        ///< The number of statistics of one permutation.
  Index batch_size = 64;  ///< At most; costly permutations come in smaller batches.
  double progress = 1;    ///< The share of the call's work that these permutations are.
};

/// Consecutive permutations, which one thread scores together.
struct PermutationBatch {
  std::uint64_t seed;
  Index first;
  Index count;
  int thread;          ///< Below Runner::n_threads(), for work space that is kept between batches.
  double* statistics;  ///< (count, width), to be filled.

  /// The random numbers of the batch's j-th permutation. They depend on the seed and on first + j.
  [[nodiscard]] RandomStream random(Index j) const { return {seed, first + j}; }

  /// The batch's permutations, (count, shuffle.size()).
  [[nodiscard]] std::vector<Index> orders(const Shuffle& shuffle) const;
};

/// The (count, width) statistics that `score` writes. No bit depends on the number of threads.
[[nodiscard]] std::vector<double> permuted_statistics(const PermutationPlan& plan, Runner& runner,
                                                      Callback<const PermutationBatch&> score);

/// One column of a row-major table that has `width` of them.
[[nodiscard]] std::vector<double> column_of(std::span<const double> table, Index width,
                                            Index column);

/// (b + 1)/(B + 1), where b of the B permuted values reach the observed one. Counting the observed
/// arrangement among the permutations makes the test exact. For a lower tail, negate all values.
/// @param tie a value that falls short by at most this, or by rounding error, counts as reaching.
[[nodiscard]] double permutation_pvalue(double observed, std::span<const double> permuted,
                                        double tie = 0);

/// The effect size Z: the observed value's standard score among all B + 1 values, after the Box–Cox
/// transformation that makes the permuted ones most nearly normal, as in geomorph. It is
/// 0 if no value differs, and infinite if the observed value is.
[[nodiscard]] double effect_size(double observed, std::span<const double> permuted);

}  // namespace kendall_ext
