#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "kernel_methods/kmeans.hpp"
#include "kernels/formula.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

/// A weighted sum of points.
struct Combination {
  std::vector<Index> ids;
  std::vector<double> weights;

  void add(Index id, double weight) {
    ids.push_back(id);
    weights.push_back(weight);
  }
};

/// Points that are known by their inner products alone.
struct Space {
  std::vector<double> diagonal;
  /// Adds the inner product of the combination with point i to out[i].
  Callback<const Combination&, double*> add_products;

  [[nodiscard]] Index size() const { return std::ssize(diagonal); }
};

/// One restart. It keeps each point's inner product with each cluster's sum, so that a step costs
/// one row for each point that moved.
class Lloyd {
 public:
  Lloyd(const Space& space, Index n_clusters, Runner& runner)
      : space_(space),
        runner_(runner),
        n_(space.size()),
        n_clusters_(n_clusters),
        labels_(n_),
        counts_(n_clusters),
        pending_(n_clusters),
        products_(n_clusters * n_) {
    std::fill_n(products_.data(), products_.size(), 0.0);
  }

  KMeansResult run(std::mt19937_64& random, int max_iter) {
    KMeansResult result;
    start(random);
    for (int step = 1;; ++step) {
      result.objective.push_back(update_centres());
      if (step > max_iter) break;
      result.converged = !reassign();
      if (result.converged) break;
    }
    std::vector<Index> names(n_clusters_, -1);
    for (Index& label : labels_) {
      if (names[label] < 0) {
        names[label] = std::ssize(result.squared_norms);
        result.squared_norms.push_back(norms_[label]);
      }
      label = names[label];
    }
    result.labels = std::move(labels_);
    return result;
  }

 private:
  void distances_from(Index point, std::vector<double>& out) const {
    out.assign(n_, 0.0);
    space_.add_products({{point}, {-2.0}}, out.data());
    for (Index i = 0; i < n_; ++i) {
      out[i] = std::max(0.0, out[i] + space_.diagonal[i] + space_.diagonal[point]);
    }
    out[point] = 0;
  }

  /// Greedy k-means++ (Arthur & Vassilvitskii 2007): of a few points drawn by their squared
  /// distance from the seeds so far, the next seed is the one that lowers the objective most.
  void start(std::mt19937_64& random) {
    const int n_trials = 2 + static_cast<int>(std::log(static_cast<double>(n_clusters_)));
    std::vector<double> nearest(n_, std::numeric_limits<double>::infinity());
    std::vector<double> cumulative(n_);
    std::vector<double> trial;
    std::vector<double> best;
    std::vector<char> is_seed(n_);
    for (Index c = 0; c < n_clusters_; ++c) {
      runner_.checkpoint();
      std::partial_sum(nearest.begin(), nearest.end(), cumulative.begin());
      Index seed = -1;
      double least = 0;
      for (int t = 0; t < (c == 0 ? 1 : n_trials); ++t) {
        // The standard fixes the engine's output, but not that of its distributions.
        const double uniform = std::ldexp(static_cast<double>(random() >> 11U), -53);
        Index point = c == 0 ? static_cast<Index>(uniform * static_cast<double>(n_))
                             : std::ranges::upper_bound(cumulative, uniform * cumulative.back()) -
                                   cumulative.begin();
        // Only copies of the seeds are left.
        if (point == n_) point = std::ranges::find(is_seed, 0) - is_seed.begin();
        distances_from(point, trial);
        double total = 0;
        for (Index i = 0; i < n_; ++i) total += std::min(nearest[i], trial[i]);
        if (seed < 0 || total < least) {
          seed = point;
          least = total;
          best.swap(trial);
        }
      }
      for (Index i = 0; i < n_; ++i) {
        if (best[i] < nearest[i] || i == seed) {
          nearest[i] = best[i];
          labels_[i] = c;
        }
      }
      is_seed[seed] = 1;
    }
    for (Index i = 0; i < n_; ++i) join(i, labels_[i]);
  }

  void join(Index point, Index cluster) {
    labels_[point] = cluster;
    ++counts_[cluster];
    pending_[cluster].add(point, 1);
  }

  /// Moves the centres to the means of their members, and returns the objective.
  double update_centres() {
    for (Index c = 0; c < n_clusters_; ++c) {
      if (pending_[c].ids.empty()) continue;
      runner_.checkpoint();
      space_.add_products(pending_[c], &products_[c * n_]);
      pending_[c].ids.clear();
      pending_[c].weights.clear();
    }
    norms_.assign(n_clusters_, 0.0);
    double objective = 0;
    for (Index i = 0; i < n_; ++i) {
      const auto count = static_cast<double>(counts_[labels_[i]]);
      const double with_centre = products_[labels_[i] * n_ + i] / count;
      norms_[labels_[i]] += with_centre / count;
      objective += space_.diagonal[i] - with_centre;
    }
    return std::max(0.0, objective);
  }

  /// Moves each point to its nearest centre, and returns whether any moved. A cluster's last
  /// member stays, and so does a point whose gain is mere rounding.
  bool reassign() {
    std::vector<double> factors(n_clusters_);
    std::vector<double> least(n_, std::numeric_limits<double>::infinity());
    for (Index c = 0; c < n_clusters_; ++c) {
      const double factor = factors[c] = -2 / static_cast<double>(counts_[c]);
      const double norm = norms_[c];
      const double* row = &products_[c * n_];
      for (Index i = 0; i < n_; ++i) least[i] = std::min(least[i], norm + factor * row[i]);
    }
    const auto score = [&](Index c, Index i) {
      return norms_[c] + factors[c] * products_[c * n_ + i];
    };
    bool moved = false;
    for (Index i = 0; i < n_; ++i) {
      const Index from = labels_[i];
      if (counts_[from] == 1 || score(from, i) - least[i] <= 1e-13 * space_.diagonal[i]) continue;
      Index to = 0;
      while (to + 1 < n_clusters_ && score(to, i) > least[i]) ++to;
      --counts_[from];
      pending_[from].add(i, -1);
      join(i, to);
      moved = true;
    }
    return moved;
  }

  const Space& space_;
  Runner& runner_;
  Index n_;
  Index n_clusters_;
  std::vector<Index> labels_;
  std::vector<Index> counts_;
  std::vector<Combination> pending_;  ///< For each cluster, the moves not yet in products_.
  Buffer products_;                   ///< (n_clusters, n)
  std::vector<double> norms_;
};

void check_kmeans(const KMeansOptions& options, Index n) {
  if (options.n_clusters < 1 || options.n_clusters > n) {
    fail("n_clusters must be from 1 to n_samples=", n, ", got ", options.n_clusters, ".");
  }
  if (options.n_init < 1) fail("n_init must be at least 1, got ", options.n_init, ".");
  if (options.max_iter < 1) fail("max_iter must be at least 1, got ", options.max_iter, ".");
}

KMeansResult best_restart(const Space& space, const KMeansOptions& options, Runner& runner) {
  // Each thread keeps its best, and a tie goes to the first restart.
  struct Candidate {
    std::pair<double, Index> rank{std::numeric_limits<double>::infinity(), 0};
    KMeansResult result;
  };
  std::vector<Candidate> best(runner.n_threads());
  const auto flops = static_cast<double>(space.size() * (space.size() + 200 * options.n_clusters));
  runner.parallel_for(options.n_init, flops, [&](Index restart, int thread) {
    std::mt19937_64 random(options.seed +
                           0x9E3779B97F4A7C15U * static_cast<std::uint64_t>(restart));
    KMeansResult result = Lloyd(space, options.n_clusters, runner).run(random, options.max_iter);
    const std::pair rank(result.objective.back(), restart);
    if (rank < best[thread].rank) best[thread] = {rank, std::move(result)};
    runner.advance(1.0 / options.n_init);
  });
  Candidate& winner = *std::ranges::min_element(best, {}, &Candidate::rank);
  if (winner.result.labels.empty()) fail("The inner products of the points overflow float64.");
  return std::move(winner.result);
}

}  // namespace

KMeansResult kernel_kmeans(ShapesView shapes, const Kernel& kernel, const KMeansOptions& options,
                           const Execution& execution) {
  Runner runner(execution);
  const Records records(shapes, "X", equivalence_of(kernel), runner);
  const Index n = shapes.n;
  check_kmeans(options, n);
  Buffer matrix(n * n);
  fill_symmetric(kernel_formula(fit_kernel(records, {}, kernel, runner)), records, matrix.data(),
                 runner);
  const auto add_products = [&](const Combination& sum, double* out) {
    std::vector<const double*> rows(sum.ids.size());
    std::ranges::transform(sum.ids, rows.begin(), [&](Index id) { return &matrix[id * n]; });
    simd::routines().add_rows(rows.data(), sum.weights.data(), std::ssize(rows), n, out);
  };
  Space space{std::vector<double>(n), add_products};
  for (Index i = 0; i < n; ++i) space.diagonal[i] = matrix[i * n + i];
  return best_restart(space, options, runner);
}

KMeansResult feature_kmeans(MatrixView features, const KMeansOptions& options,
                            const Execution& execution) {
  const Index n_features = features.rows;
  const Index n = features.columns;
  check_kmeans(options, n);
  check_finite({features.data, static_cast<std::size_t>(n_features * n)}, "features");
  std::vector<const double*> rows(n_features);
  const auto add_products = [&](const Combination& sum, double* out) {
    std::vector<double> vector(n_features);
    for (Index f = 0; f < n_features; ++f) {
      for (std::size_t j = 0; j < sum.ids.size(); ++j) {
        vector[f] += sum.weights[j] * rows[f][sum.ids[j]];
      }
    }
    simd::routines().add_rows(rows.data(), vector.data(), n_features, n, out);
  };
  Space space{std::vector<double>(n), add_products};
  for (Index f = 0; f < n_features; ++f) {
    rows[f] = features.data + f * n;
    for (Index i = 0; i < n; ++i) space.diagonal[i] += rows[f][i] * rows[f][i];
  }
  Runner runner(execution);
  return best_restart(space, options, runner);
}

}  // namespace kendall_ext
