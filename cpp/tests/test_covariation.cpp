#include "kendall_ext/covariation.hpp"
#include "kendall_ext/kernels.hpp"
#include "testing.hpp"

namespace testing {
namespace {

using namespace kendall_ext;

void shapes_on_a_tree() {
  const Sample sample(4, 12, 2);  // Specimens 0 and 2 are alike, and so are 1 and 3.
  std::vector<Index> parents{-1, 0, 1, 1, 0, 4, 4};
  std::vector<double> lengths{0, 1, 0, 1, 1, 1, 1};
  const std::vector<Index> tips{2, 5, 3, 6};
  const TreeView tree{parents, lengths, tips};
  const SignalResult signal = phylogenetic_signal(sample.view(), tree);
  CHECK(signal.converged && signal.statistic > 0 && signal.pvalue > 1.0 / 24);

  const Ancestors ancestors = ancestral_shapes(sample.view(), tree);
  std::vector<double> gap(1);
  distance({&ancestors.shapes[24], 1, 12, 2}, sample.view().slice(0, 1), {}, gap);
  CHECK(ancestors.variances.size() == 3 && ancestors.variances[1] == 0 && gap[0] < 1e-9);

  const auto estimate = [&] { return ancestral_shapes(sample.view(), tree); };
  lengths[3] = 0;
  CHECK(refuses("zero length", estimate));
  parents[3] = 5;
  CHECK(refuses("after its parent", estimate));
}

void two_blocks() {
  const Sample first(40, 6, 3);
  Sample second(40, 50, 2);
  for (Index i = 1; i < 40; i += 2) second.coordinates[i * 100] += 2;  // Stands out of the noise.
  const BlockView x{.shapes = first.view()};
  const std::vector<double> classes(first.labels.begin(), first.labels.end());
  for (const BlockView& y :
       {BlockView{.shapes = second.view()}, BlockView{.numbers = {classes.data(), 40, 1}}}) {
    const IntegrationResult result = integration_test(x, y, {.n_permutations = 99});
    const PlsFit fit = fit_pls(x, y, {.n_components = 1});
    CHECK(result.pvalue == 0.01 && std::abs(result.statistic - fit.correlations[0]) < 1e-9);
  }
  CHECK(refuses("but Y has 9", [&] { return integration_test(x, {second.view().slice(0, 9)}); }));
}

void planted_modules() {
  Sample sample(30, 16, 3);
  std::vector<Index> modules(16);
  for (Index j = 0; j < 16; ++j) modules[j] = j % 2;
  for (Index i = 0; i < 30; ++i) {
    for (Index c = 0; c < 48; ++c) {
      const double score = std::sin(static_cast<double>(i * (1 + modules[c / 3])));
      sample.coordinates[i * 48 + c] += 0.4 * score * std::sin(static_cast<double>(c * c));
    }
  }
  const ModularityResult result = modularity_test(sample.view(), modules);
  CHECK(result.pvalue < 0.05 && result.relative < 1 && result.pairwise[0] == result.statistic);
  modules[0] = 2;
  CHECK(refuses("fewer than 2", [&] { return modularity_test(sample.view(), modules); }));
}

}  // namespace

void test_covariation() {
  shapes_on_a_tree();
  two_blocks();
  planted_modules();
}

}  // namespace testing
