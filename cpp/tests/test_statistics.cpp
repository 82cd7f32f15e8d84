#include <numeric>

#include "kendall_ext/geometry.hpp"
#include "kendall_ext/group_tests.hpp"
#include "kendall_ext/kernels.hpp"
#include "kendall_ext/linear_model.hpp"
#include "kendall_ext/means.hpp"
#include "kendall_ext/pga.hpp"
#include "kendall_ext/two_sample.hpp"
#include "testing.hpp"

namespace testing {
namespace {

using namespace kendall_ext;

double norm(std::span<const double> v) {
  return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
}

double farthest(ShapesView a, ShapesView b) {
  std::vector<double> distances(a.n);
  distance(a, b, {}, distances);
  return std::ranges::max(distances);
}

void logarithms_at_the_mean(const Sample& sample) {
  const MeanResult mean = frechet_mean(sample.view());
  CHECK(mean.converged);
  const ShapesView base{mean.mean.data(), 1, sample.k, sample.m};
  std::vector<double> logs(sample.coordinates.size());
  const ShapesView vectors{logs.data(), sample.n, sample.k, sample.m};
  log_map(base, sample.view(), false, logs);
  std::vector<double> sum(mean.mean.size());
  for (std::size_t i = 0; i < logs.size(); ++i) sum[i % sum.size()] += logs[i];
  CHECK(norm(sum) < 1e-10 * static_cast<double>(sample.n));

  std::vector<double> out(logs.size());
  const ShapesView result{out.data(), sample.n, sample.k, sample.m};
  exp_map(base, vectors, out);
  CHECK(farthest(result, sample.view()) < 1e-12);
  parallel_transport(vectors, base, sample.view().slice(1, 1), false, out);
  CHECK(std::abs(norm(out) - norm(logs)) < 1e-9);
  out = procrustes(sample.view(), base).aligned;
  CHECK(farthest({out.data(), sample.n, sample.k, sample.m}, sample.view()) < 1e-12);
}

void all_components_restore_the_shapes(const Sample& sample) {
  const PgaResult pga = fit_pga(sample.view());
  std::vector<double> out(sample.coordinates.size());
  pga_shapes(pga.basis(), pga.scores, out);
  CHECK(farthest({out.data(), sample.n, sample.k, sample.m}, sample.view()) < 1e-10);
  const PgaResult exact = fit_pga(sample.view(), {.n_components = 2, .method = PgaMethod::exact});
  CHECK(std::abs(exact.explained_variance[0] / pga.explained_variance[0] - 1) < 0.05);
}

void a_component_of_a_large_sample_has_its_variance() {
  const Sample sample(350, 120, 3);
  const PgaResult pga = fit_pga(sample.view(), {.n_components = 1});
  std::vector<double> scores(sample.n);
  pga_scores(pga.basis(), sample.view(), scores);
  CHECK(std::abs(norm(scores) * norm(scores) / 349 / pga.explained_variance[0] - 1) < 1e-9);
}

void tests_tell_different_shapes_apart() {
  const Sample first(30, 6, 3);
  const Sample second(21, 6, 3);
  for (int method = 0; method < 5; ++method) {
    const TwoSampleOptions options{static_cast<TwoSampleMethod>(method), 99};
    CHECK(two_sample_test(first.view(), second.view(), options).pvalue == 0.01);
  }
}

void a_sample_is_its_own_pair() {
  const Sample sample(12, 6, 3);
  std::vector<Index> groups(24);
  for (Index i = 0; i < 24; ++i) groups[i] = i % 12;
  CHECK(two_sample_test(sample.view(), sample.view(), {.groups = groups}).pvalue == 1);
}

void a_model_of_two_groups_has_goodalls_f() {
  const Sample sample(30, 6, 3);
  std::vector<double> column(30, 1.0);
  std::fill_n(column.begin(), 10, -1.0);
  const LinearDesign design{.columns = {column.data(), 30, 1}, .terms = {{.name = "group"}}};
  const AnovaResult fit = shape_anova(sample.view(), design).anova;
  const ShapesView first = sample.view().slice(0, 10);
  const ShapesView second = sample.view().slice(10, 20);
  const double f = two_sample_test(first, second, {TwoSampleMethod::goodall, 9}).statistic;
  CHECK(std::abs(fit.terms[0].f / f - 1) < 1e-9);
  CHECK(std::abs(fit.terms[0].pvalue - two_sample_test(first, second).pvalue) < 0.1);
}

void nested_effects_are_found() {
  // Six lakes of four fish, in two basins. The response is 10·basin + lake + a little.
  std::vector<double> response(24);
  std::vector<double> columns(24UL * 5);
  std::vector<Index> lakes(24);
  for (Index i = 0; i < 24; ++i) {
    const Index lake = lakes[i] = i / 4;
    const Index basin = lake / 3;
    response[i] = static_cast<double>(10 * basin + lake) + 0.01 * static_cast<double>(i % 4);
    columns[i * 5] = static_cast<double>(basin);
    if (lake % 3 > 0) columns[i * 5 + lake - basin] = 1;
  }
  const LinearDesign design{
      .columns = {columns.data(), 24, 5},
      .terms = {{.name = "basin", .error_term = 1},
                {.name = "lake", .n_columns = 4, .margins = {0}, .cells = lakes}}};
  const MatrixView rows{response.data(), 24, 1};
  const AnovaResult fit = linear_anova(rows, design);
  CHECK(std::abs(fit.terms[0].f - 13 * 13 * 1.5) < 1e-9);
  CHECK(std::abs(fit.terms[0].pvalue - 0.1) < 0.04);  // One of the 10 ways to halve six lakes.
  CHECK(fit.terms[1].pvalue < 0.01);
  CHECK(test_resemblance(rows, lakes).pvalue < 0.01);
  CHECK(test_zero_mean(rows).pvalue < 0.01);
}

}  // namespace

void test_statistics() {
  for (const Index m : {2, 3, 5}) {
    logarithms_at_the_mean(Sample(21, 9, m));
    all_components_restore_the_shapes(Sample(m == 3 ? 53 : 11, 9, m));
  }
  a_component_of_a_large_sample_has_its_variance();
  tests_tell_different_shapes_apart();
  a_sample_is_its_own_pair();
  a_model_of_two_groups_has_goodalls_f();
  nested_effects_are_found();
}

}  // namespace testing
