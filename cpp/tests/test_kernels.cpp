#include <limits>
#include <numeric>

#include "kendall_ext/kernels.hpp"
#include "kendall_ext/neighbors.hpp"
#include "kendall_ext/pivoted_cholesky.hpp"
#include "kendall_ext/shapes.hpp"
#include "testing.hpp"

namespace testing {
namespace {

using namespace kendall_ext;

void closed_form_equals_invariants(const Sample& sample) {
  const Index n = sample.n;
  const auto length = static_cast<Index>(invariant_count(sample.k, sample.m, false));
  std::vector<double> rho(n * length);
  invariants(sample.view(), false, rho);
  std::vector<double> expected(n * n);
  for (Index i = 0; i < n * n; ++i) {
    const double* row = &rho[i / n * length];
    expected[i] = std::inner_product(row, row + length, &rho[i % n * length], 0.0);
  }
  std::vector<double> found(n * n);
  kernel_matrix(sample.view(), {.type = KernelType::linear}, found);
  CHECK(close(found, expected, 1e-13));
  kernel_matrix(sample.view(), sample.view(), {.type = KernelType::linear}, found);
  CHECK(close(found, expected, 1e-13));
}

void distances_and_neighbors_agree(const Sample& sample, Metric metric) {
  const Index n = sample.n;
  const ShapesView shapes = sample.view();
  std::vector<double> matrix(n * n);
  pairwise_distances(shapes, {metric}, matrix);
  std::vector<double> row(n);
  distance(shapes.slice(0, 1), shapes, {metric}, row);
  CHECK(close(row, std::span(matrix).first(n), 1e-11));
  std::ranges::sort(row);
  const NeighborIndex index(shapes, {metric});
  CHECK(close(index.query(shapes.slice(0, 1), n).distances, row, 1e-11));
  CHECK(std::abs(index.query_self(1).distances[0] - row[1]) < 1e-11);
}

void tree_agrees_with_all_pairs(const Sample& sample, Metric metric) {
  constexpr Index kQueries = 5;
  constexpr Index kNeighbors = 3;
  const ShapesView shapes = sample.view();
  std::vector<double> matrix(kQueries * sample.n);
  pairwise_distances(shapes.slice(0, kQueries), shapes, {metric}, matrix);
  const NeighborIndex index(shapes, {metric});
  const Neighbors found = index.query(shapes.slice(0, kQueries), kNeighbors);
  const std::vector<Index> members{4, 3, 2, 1, 0};
  const Neighbors others = index.query_members(members, 1);
  const Neighbors rough = index.query_members(members, 1, 0);
  for (Index i = 0; i < kQueries; ++i) {
    const std::span row = std::span(matrix).subspan(i * sample.n, sample.n);
    std::ranges::sort(row);
    CHECK(close(std::span(found.distances).subspan(i * kNeighbors, kNeighbors),
                row.first(kNeighbors), 0));
    CHECK(others.distances[members[i]] == row[1]);
    CHECK(rough.distances[members[i]] >= row[1] && std::isfinite(rough.distances[members[i]]));
  }
  CHECK(std::ranges::all_of(index.closeness(), [](double x) { return x >= 0 && x <= 1; }));
}

void expansion_equals_matrix_product(Index outputs) {
  const Sample sample(530, 5, 3);
  const Kernel kernel = fit_kernel(sample.view(), {.size_weight = 0.5});
  const std::vector<double> coefficients(sample.n * outputs, 0.25);
  const KernelExpansion expansion(sample.view(), kernel, coefficients, std::vector(outputs, 1.0));
  std::vector<double> row(sample.n);
  kernel_matrix(sample.view().slice(3, 1), sample.view(), kernel, row);
  std::vector<double> found(outputs);
  expansion.evaluate(sample.view().slice(3, 1), found);
  const double expected = 1 + 0.25 * std::accumulate(row.begin(), row.end(), 0.0);
  CHECK(close(found, std::vector(outputs, expected), 1e-11));
}

void preshapes_and_bad_input() {
  std::vector<double> square{5, 5, 7, 5, 7, 7, 5, 7};
  const ShapesView view{square.data(), 1, 4, 2};
  std::vector<double> out(8);
  centroid_size(view, std::span(out).first(1));
  const double unit = 1 / out[0];
  CHECK(std::abs(out[0] - std::sqrt(8.0)) < 1e-15);
  preshape(view, false, out);
  CHECK(close(out, std::vector{-unit, -unit, unit, -unit, unit, unit, -unit, unit}, 1e-15));

  CHECK(refuses("out has 8 values", [&] { preshape(view, true, out); }));
  CHECK(refuses("no specimens", [&] { preshape({}, false, out); }));
  CHECK(refuses("n_threads", [&] { preshape(view, false, out, {.n_threads = -1}); }));
  CHECK(refuses("gamma", [&] { (void)fit_kernel(view, {.gamma = -1.0}); }));
  square[3] = std::numeric_limits<double>::quiet_NaN();
  CHECK(refuses("specimen 0 has NaN at landmark 1", [&] { preshape(view, false, out); }));
}

void pivoted_cholesky_grows_to_the_matrix(const Sample& sample) {
  const Index n = sample.n;
  const Kernel kernel = fit_kernel(sample.view(), {});
  PivotedCholesky cholesky(sample.view(), kernel);
  cholesky.grow(n, 0.2);
  const auto residuals = cholesky.residuals();
  CHECK(std::reduce(residuals.begin(), residuals.end()) <= 0.2 * static_cast<double>(n));
  CHECK(std::ssize(cholesky.pivots()) < n);
  cholesky.grow(n);
  const MatrixView factor = cholesky.factor();
  std::vector<double> found(n * n);
  for (Index i = 0; i < n * n; ++i) {
    for (Index r = 0; r < factor.rows; ++r)
      found[i] += factor.data[r * n + i / n] * factor.data[r * n + i % n];
  }
  std::vector<double> expected(n * n);
  kernel_matrix(sample.view(), kernel, expected);
  CHECK(close(found, expected, 1e-10));
}

}  // namespace

void test_kernels() {
  for (const Metric metric : {Metric::riemannian, Metric::embedding}) {
    for (const Index m : {2, 3, 4}) tree_agrees_with_all_pairs(Sample(833, 7, m), metric);
    tree_agrees_with_all_pairs(Sample(752, 7, 3), metric);  // No tree, but the sieve.
  }
  for (const Index m : {1, 2, 3, 4, 5, 7, 16}) {
    for (const Index k : {Index{3}, m + 3}) {
      const Sample sample(m < 16 ? 37 : 7, k, m);
      closed_form_equals_invariants(sample);
      for (const Metric metric : {Metric::riemannian, Metric::full_procrustes,
                                  Metric::partial_procrustes, Metric::embedding}) {
        distances_and_neighbors_agree(sample, metric);
      }
    }
  }
  distances_and_neighbors_agree(Sample(11, 600, 3), Metric::riemannian);
  for (const Index outputs : {1, 7, 41}) expansion_equals_matrix_product(outputs);
  preshapes_and_bad_input();
  pivoted_cholesky_grows_to_the_matrix(Sample(203, 6, 3));
}

}  // namespace testing
