// The solver's single-precision kernel against the tile engine: every value is within its bound.
#include <array>
#include <exception>
#include <iostream>
#include <numeric>

#include "../testing.hpp"
#include "svm/source.hpp"

namespace {

using namespace kendall_ext;

constexpr Index kShapes = 150;  // No multiple of a vector's width.

struct Case {
  Index k;
  Index m;
  double noise;
  double thickness = 1;  ///< Scales the last axis.
  Kernel kernel = {};
  double gamma_factor = 1;
};

/// Shapes around one, among them mirror images, copies and an outlier.
std::vector<double> simulate(const Case& test) {
  std::mt19937_64 random(test.k);
  std::normal_distribution<double> normal;
  const Index size = test.k * test.m;
  std::vector<double> mean(size);
  for (double& value : mean) value = normal(random);
  std::vector<double> shapes(kShapes * size);
  for (Index i = 0; i < kShapes; ++i) {
    const double noise = test.noise * (i == 0 ? 10 : 1);
    const double flip = i % 50 == 7 && test.noise > 0.01 ? -1 : 1;
    for (Index j = 0; j < size; ++j) {
      const double scale = j % test.m == test.m - 1 ? flip * test.thickness : 1;
      shapes[i * size + j] =
          i % 10 == 9 ? shapes[(i - 1) * size + j] : scale * (mean[j] + noise * normal(random));
    }
  }
  return shapes;
}

/// The largest error as a share of its bound, or −1 if single precision is refused.
double worst_share(const Case& test) {
  const Execution execution;
  Runner runner(execution);
  const std::vector<double> shapes = simulate(test);
  const Records records({shapes.data(), kShapes, test.k, test.m}, "X", equivalence_of(test.kernel),
                        runner);
  Formula formula = kernel_formula(fit_kernel(records, {}, test.kernel, runner));
  formula.gamma *= test.gamma_factor;
  std::vector<Index> ids(kShapes);
  std::iota(ids.begin(), ids.end(), 0);
  const std::optional<SingleKernel> single = SingleKernel::of(records, ids, formula, runner);
  if (!single) return -1;

  std::vector<double> exact(kShapes * kShapes);
  fill_symmetric(formula, records, exact.data(), runner);
  const SinglePanels panels(*single, ids, runner);
  std::vector<float> batch(3 * kShapes);
  std::vector<float> alone(kShapes);
  const std::array<float*, 3> rows{&batch[0], &batch[kShapes], &batch[2 * kShapes]};
  double worst = 0;
  for (Index i = 0; i < kShapes; ++i) {
    if (i % 3 == 0) panels.tile(std::span(ids).subspan(i, 3), 0, kShapes, rows.data());
    float* out = alone.data();
    panels.tile(std::span(ids).subspan(i, 1), 0, kShapes, &out);
    for (Index j = 0; j < kShapes; ++j) {
      CHECK(std::isfinite(alone[j]) && alone[j] == rows[i % 3][j]);
      const double error = std::abs(alone[j] - exact[i * kShapes + j]);
      worst = std::max(worst, error / (single->error(i) + single->error(j)));
    }
  }
  return worst;
}

void values_are_within_their_bounds() {
  for (const Index m : {2, 3}) {
    for (const Index k : {4, 7, 25, 400}) {
      for (const double noise : {0.002, 0.1, 3.0}) {
        for (const Case& test : {Case{k, m, noise}, Case{k, m, noise, 0}, Case{k, m, noise, 1e-9},
                                 Case{k, m, noise, 1, {.allow_reflection = true}},
                                 Case{k, m, noise, 1, {.size_weight = 2}},
                                 Case{k, m, noise, 1, {}, 1e-4}, Case{k, m, noise, 1, {}, 4}}) {
          const double share = worst_share(test);
          CHECK(share >= 0 && share < 1);
        }
      }
    }
  }
}

void other_kernels_are_refused() {
  CHECK(worst_share({9, 3, 0.1, 1, {}, 1e3}) < 0);
  CHECK(worst_share({9, 3, 1e-6}) < 0);
  CHECK(worst_share({9, 4, 0.1}) < 0);
  CHECK(worst_share({3, 3, 0.1}) < 0);
  CHECK(worst_share({9, 3, 0.1, 1, {.type = KernelType::laplacian}}) < 0);
  CHECK(worst_share({9, 3, 0.1, 1, {.orientation_weight = 1}}) < 0);
}

}  // namespace

int main() {
  try {
    values_are_within_their_bounds();
    other_kernels_are_refused();
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
