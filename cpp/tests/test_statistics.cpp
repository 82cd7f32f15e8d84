#include <numeric>

#include "kendall_ext/geometry.hpp"
#include "kendall_ext/kernels.hpp"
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
  for (int method = 0; method < 4; ++method) {
    const TwoSampleOptions options{static_cast<TwoSampleMethod>(method), 99};
    CHECK(two_sample_test(first.view(), second.view(), options).pvalue == 0.01);
  }
}

}  // namespace

void test_statistics() {
  for (const Index m : {2, 3, 5}) {
    logarithms_at_the_mean(Sample(21, 9, m));
    all_components_restore_the_shapes(Sample(m == 3 ? 53 : 11, 9, m));
  }
  a_component_of_a_large_sample_has_its_variance();
  tests_tell_different_shapes_apart();
}

}  // namespace testing
