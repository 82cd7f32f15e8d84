#include "kendall_ext/phylogeny.hpp"

#include <algorithm>
#include <numeric>

#include "stats/centred_block.hpp"
#include "stats/contrasts.hpp"
#include "stats/permutations.hpp"

namespace kendall_ext {
namespace {

/// ‖E‖²/tr(EᵀC⁻¹E) for centred rows with this sum of squares.
double signal_ratio(const Contrasts& contrasts, MatrixView rows, double sum_of_squares,
                    const Index* order, std::vector<double>& work) {
  const Index p = rows.columns;
  work.resize(contrasts.n_slots() * p);
  double whitened = 0;
  const auto add = [&](Index, Index, double scale, const double* difference, const double*) {
    whitened += scale * scale * inner(difference, difference, p);
  };
  const double* root = contrasts.pass(rows, order, work.data(), add);
  return (sum_of_squares + static_cast<double>(rows.rows) * inner(root, root, p)) / whitened;
}

/// What Brownian motion makes of that ratio: (tr C − n/1ᵀC⁻¹1)/(n − 1).
double brownian_ratio(const Contrasts& contrasts, TreeView tree) {
  std::vector<double> depths(tree.parents.size());
  for (Index node = 1; node < std::ssize(depths); ++node) {
    depths[node] = depths[tree.parents[node]] + contrasts.length(node);
  }
  double sum = 0;
  for (const Index tip : tree.tips) sum += depths[tip] - contrasts.variance(0);
  return sum / static_cast<double>(tree.tips.size() - 1);
}

}  // namespace

SignalResult phylogenetic_signal(ShapesView shapes, TreeView tree, const SignalOptions& options,
                                 const Execution& execution) {
  check_permutations(options.n_permutations, 1);
  Runner runner(execution);
  const DenseAlgebra algebra(options.algebra, runner);
  CentredBlock sample({.shapes = shapes}, "X", equivalence_of(options), runner);
  const Index n = shapes.n;
  if (n < 3) fail("X has ", n, " specimens, but a test needs at least 3.");
  const Contrasts contrasts(tree, n);
  const double total = sample.sum_of_squares();
  const double expected = brownian_ratio(contrasts, tree);
  std::vector<std::vector<double>> work(runner.n_threads());
  const auto signal = [&](MatrixView rows, const Index* order, int thread) {
    return signal_ratio(contrasts, rows, total, order, work[thread]) / expected;
  };

  const std::vector<Index> identity = first_indices(n);
  const double statistic = signal(sample.matrix(), identity.data(), 0);
  const Condensed condensed(sample.matrix(), algebra);
  const MatrixView rows = condensed.matrix();
  const double observed = signal(rows, identity.data(), 0);
  const Shuffle shuffle(n);
  // Permutations count the species in the tree's order, so that the rows' order plays no part.
  std::vector<Index> by_tip = identity;
  std::ranges::sort(by_tip, {}, [&](Index i) { return tree.tips[i]; });
  const auto score = [&](const PermutationBatch& batch) {
    const std::vector<Index> orders = batch.orders(shuffle);
    std::vector<Index> order(n);
    for (Index j = 0; j < batch.count; ++j) {
      for (Index i = 0; i < n; ++i) order[by_tip[i]] = by_tip[orders[j * n + i]];
      batch.statistics[j] = signal(rows, order.data(), batch.thread);
    }
  };
  const auto flops = static_cast<double>(n * (10 * rows.columns + 100));
  const std::vector<double> permuted =
      permuted_statistics({options.n_permutations, options.seed, flops}, runner, score);
  return {statistic, permutation_pvalue(observed, permuted), effect_size(observed, permuted),
          sample.converged()};
}

Ancestors ancestral_shapes(ShapesView shapes, TreeView tree, const AncestorOptions& options,
                           const Execution& execution) {
  Runner runner(execution);
  const CentredBlock sample({.shapes = shapes}, "X", equivalence_of(options), runner);
  const Contrasts contrasts(tree, shapes.n);
  const ShapeSpace space{shapes.k, shapes.m};
  const Index p = space.size();

  std::vector<Index> numbers(tree.parents.size());  // Among the ancestors; −1 for a tip.
  for (const Index tip : tree.tips) numbers[tip] = -1;
  Index count = 0;
  for (Index& number : numbers) number = number < 0 ? -1 : count++;
  Ancestors result{std::vector<double>(count * p), std::vector<double>(count), sample.converged()};

  double rate = 0;
  const auto keep = [&](Index, Index node, double scale, const double* difference,
                        const double* estimate) {
    rate += scale * scale * inner(difference, difference, p) / static_cast<double>(shapes.n - 1);
    std::copy_n(estimate, p, &result.shapes[numbers[node] * p]);
  };
  std::vector<double> work(contrasts.n_slots() * p);
  contrasts.pass(sample.matrix(), first_indices(shapes.n).data(), work.data(), keep);

  // From the root down, each estimate from below is drawn towards its parent's final one.
  result.variances[0] = contrasts.variance(0);
  for (Index node = 1; node < std::ssize(numbers); ++node) {
    const Index own = numbers[node];
    const double below = contrasts.variance(node);
    if (own < 0 || below == 0) continue;
    const Index parent = numbers[tree.parents[node]];
    const double pull = below / (below + contrasts.length(node));
    rescale(1 - pull, p, &result.shapes[own * p]);
    add_scaled(pull, &result.shapes[parent * p], p, &result.shapes[own * p]);
    result.variances[own] = (1 - pull) * below + pull * pull * result.variances[parent];
  }
  rescale(rate, count, result.variances.data());
  runner.parallel_ranges(count, static_cast<double>(10 * p), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      add_scaled(1, sample.offset().data(), p, &result.shapes[i * p]);
      space.exp(sample.base().data(), &result.shapes[i * p]);
    }
  });
  return result;
}

}  // namespace kendall_ext
