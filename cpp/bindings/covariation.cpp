#include "kendall_ext/covariation.hpp"

#include <tuple>

#include "common.hpp"

namespace kendall_ext::bindings {
namespace {

using TreeArrays = std::tuple<Indices, Doubles, Indices>;
using SlidingArrays = std::optional<std::pair<Doubles, Doubles>>;

TreeView as_tree_view(const TreeArrays& tree) {
  const auto& [parents, lengths, tips] = tree;
  return {as_span(parents), as_span(lengths), as_span(tips)};
}

SlidingView as_sliding_view(const SlidingArrays& sliding) {
  return sliding ? SlidingView{as_span(sliding->first), as_span(sliding->second)} : SlidingView{};
}

BlockView as_block(const Doubles& values, const SlidingArrays& sliding = {}) {
  if (values.ndim() == 2) return {.numbers = as_matrix(values)};
  return {.shapes = as_shapes(values), .sliding = as_sliding_view(sliding)};
}

CovariationOptions covariation_options(const std::optional<Indices>& groups,
                                       const std::optional<TreeArrays>& tree, Index n_permutations,
                                       std::uint64_t seed, Equivalence equivalence) {
  return with_equivalence(CovariationOptions{.n_permutations = n_permutations,
                                             .seed = seed,
                                             .groups = as_span(groups),
                                             .tree = tree ? as_tree_view(*tree) : TreeView{},
                                             .algebra = python_algebra()},
                          equivalence);
}

template <class Result, class... Fields>
py::object covariation_record(const Result& result, Fields&&... fields) {
  return record("statistic"_a = result.statistic, "pvalue"_a = result.pvalue, "z"_a = result.z,
                "converged"_a = result.converged, std::forward<Fields>(fields)...);
}

/// The arrays take the shape of one specimen of the block.
py::object axes_record(PlsAxes&& axes, const Doubles& block) {
  std::vector<Index> shape(block.shape() + 1, block.shape() + block.ndim());
  const Doubles mean = to_array(std::move(axes.mean), shape);
  shape.insert(shape.begin(), std::ssize(axes.deviations));
  return record("mean"_a = mean, "weights"_a = to_array(std::move(axes.weights), shape),
                "deviations"_a = to_array(std::move(axes.deviations)));
}

void bind_phylogeny(py::module_& module) {
  module.def(
      "phylogenetic_signal",
      [](const Doubles& x, const TreeArrays& tree, Index n_permutations, std::uint64_t seed,
         Equivalence equivalence, int n_threads) {
        const ShapesView shapes = as_shapes(x);
        const TreeView view = as_tree_view(tree);
        const auto options = with_equivalence(
            SignalOptions{
                .n_permutations = n_permutations, .seed = seed, .algebra = python_algebra()},
            equivalence);
        return covariation_record(released(n_threads, [&](const Execution& execution) {
          return phylogenetic_signal(shapes, view, options, execution);
        }));
      },
      "X"_a, "tree"_a, "n_permutations"_a, "seed"_a, "equivalence"_a, "n_threads"_a);

  module.def(
      "ancestral_shapes",
      [](const Doubles& x, const TreeArrays& tree, Equivalence equivalence, int n_threads) {
        const ShapesView shapes = as_shapes(x);
        const TreeView view = as_tree_view(tree);
        Ancestors found = released(n_threads, [&](const Execution& execution) {
          return ancestral_shapes(shapes, view, with_equivalence(AncestorOptions{}, equivalence),
                                  execution);
        });
        const Index count = std::ssize(found.variances);
        return record("shapes"_a = to_array(std::move(found.shapes), {count, shapes.k, shapes.m}),
                      "variances"_a = to_array(std::move(found.variances)),
                      "converged"_a = found.converged);
      },
      "X"_a, "tree"_a, "equivalence"_a, "n_threads"_a);
}

}  // namespace

void bind_covariation(py::module_& module) {
  bind_phylogeny(module);

  module.def(
      "fit_pls",
      [](const Doubles& x, const Doubles& y, Index n_components, Equivalence equivalence,
         int n_threads) {
        const BlockView first = as_block(x);
        const BlockView second = as_block(y);
        const auto options = with_equivalence(
            PlsOptions{.n_components = n_components, .algebra = python_algebra()}, equivalence);
        PlsFit fit = released(n_threads, [&](const Execution& execution) {
          return fit_pls(first, second, options, execution);
        });
        return record("x"_a = axes_record(std::move(fit.x), x),
                      "y"_a = axes_record(std::move(fit.y), y),
                      "singular_values"_a = to_array(std::move(fit.singular_values)),
                      "shares"_a = to_array(std::move(fit.shares)),
                      "correlations"_a = to_array(std::move(fit.correlations)),
                      "converged"_a = fit.converged);
      },
      "X"_a, "y"_a, "n_components"_a, "equivalence"_a, "n_threads"_a);

  module.def(
      "integration_test",
      [](const Doubles& x, const Doubles& y, const SlidingArrays& x_sliding,
         const SlidingArrays& y_sliding, const std::optional<Indices>& groups,
         const std::optional<TreeArrays>& tree, Index n_permutations, std::uint64_t seed,
         Equivalence equivalence, int n_threads) {
        const BlockView first = as_block(x, x_sliding);
        const BlockView second = as_block(y, y_sliding);
        const auto options = covariation_options(groups, tree, n_permutations, seed, equivalence);
        return covariation_record(released(n_threads, [&](const Execution& execution) {
          return integration_test(first, second, options, execution);
        }));
      },
      "X"_a, "Y"_a, "x_sliding"_a, "y_sliding"_a, "groups"_a, "tree"_a, "n_permutations"_a,
      "seed"_a, "equivalence"_a, "n_threads"_a);

  module.def(
      "modularity_test",
      [](const Doubles& x, const Indices& modules, const SlidingArrays& sliding,
         const std::optional<Indices>& groups, const std::optional<TreeArrays>& tree,
         Index n_permutations, std::uint64_t seed, Equivalence equivalence, int n_threads) {
        const ShapesView shapes = as_shapes(x);
        const SlidingView view = as_sliding_view(sliding);
        const auto codes = as_span(modules);
        const auto options = covariation_options(groups, tree, n_permutations, seed, equivalence);
        ModularityResult result = released(n_threads, [&](const Execution& execution) {
          return modularity_test(shapes, codes, view, options, execution);
        });
        const Doubles pairwise = to_array(std::move(result.pairwise));
        return covariation_record(result, "relative"_a = result.relative, "pairwise"_a = pairwise);
      },
      "X"_a, "modules"_a, "sliding"_a, "groups"_a, "tree"_a, "n_permutations"_a, "seed"_a,
      "equivalence"_a, "n_threads"_a);
}

}  // namespace kendall_ext::bindings
