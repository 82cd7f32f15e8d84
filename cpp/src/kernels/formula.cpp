#include "kernels/formula.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using simd::Measure;

/// A bound on the absolute error of the closed-form D², for each unit of error_scale.
constexpr double kClosedFormError = 1e-15;

/// Below this D², the closed-form D could be off by more than 2e-12.
constexpr double kSmallSquaredDistance = 1e-7;

/// The orientation term lengthens ρ, and rounding errors grow with its square.
double error_scale(const Kernel& kernel) { return 1 + kernel.orientation_weight; }

/// Up to this many shapes, means are over all pairs.
constexpr Index kMostForExactScale = 1024;

/// The mean over ordered pairs of the squared distance between shapes in the kernel's own space
/// (linear and polynomial kernels) or of D² (the others).
///
/// Large sets are shuffled in a fixed way and cut into groups, and pairs are taken within groups.
/// Every shape then counts equally, which cancels the first-order sampling error.
double mean_squared_distance(const Records& shapes, std::vector<Index> ids, const Formula& formula,
                             Runner& runner) {
  const Index n = std::ssize(ids);
  if (n < 2) return 0;
  const Index group = n <= kMostForExactScale ? n : std::max<Index>(kTileRows, 262144 / n);
  if (group < n) {
    // The standard fixes this engine's output, but not that of std::shuffle.
    std::mt19937_64 random(n);
    for (Index i = n - 1; i > 0; --i) std::swap(ids[i], ids[random() % (i + 1)]);
  }
  const Index n_groups = n / group;
  std::vector<double> means(n_groups);
  const auto pair_flops = static_cast<double>(2 * shapes.record_size() * shapes.m() + 100);
  const auto area = static_cast<double>(group * group) / 2;
  runner.parallel_for(n_groups, pair_flops * area, [&](Index g, int) {
    const Index start = g * n / n_groups;
    const auto members = std::span(ids).subspan(start, (g + 1) * n / n_groups - start);
    const Index size = std::ssize(members);
    const Panels columns(shapes, members, runner);
    std::vector<double> self(size);
    const bool from_kernel = formula.measure == Measure::polynomial;
    for (Index i = 0; from_kernel && i < size; ++i) {
      self[i] = self_kernel(formula, shapes, members[i]);
    }
    std::vector<double> sums(size);
    constexpr Index kRows = simd::kMaxLanes;
    const double strip_flops = pair_flops * static_cast<double>(size * kRows) / 2;
    runner.parallel_for(ceil_div(size, kRows), strip_flops, [&](Index strip, int) {
      const Index first = strip * kRows;
      const Index count = std::min(kRows, size - first);
      Buffer values(count * size);
      const double* rows[kRows];
      double* out[kRows];
      for (Index r = 0; r < count; ++r) {
        rows[r] = shapes[members[first + r]];
        out[r] = values.data() + r * size + first;
      }
      columns.tile(formula, std::span(rows).first(count), first, size, out);
      for (Index j = first + 1; j < size; ++j) {
        for (Index i = first; i < std::min(j, first + count); ++i) {
          const double value = values[(i - first) * size + j];
          sums[i] += from_kernel ? (self[i] - value) + (self[j] - value) : value;
        }
      }
    });
    means[g] =
        std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(size * (size - 1));
  });
  return 2 * std::accumulate(means.begin(), means.end(), 0.0) / static_cast<double>(n_groups) *
         static_cast<double>(n - 1) / static_cast<double>(n);
}

/// The formula of the D² whose mean sets gamma="scale".
Formula spread_formula(const Kernel& kernel) {
  return {.measure = Measure::squared_embedding,
          .equivalence = equivalence_of(kernel),
          .careful_below = kSmallSquaredDistance * error_scale(kernel)};
}

Kernel with_scale(Kernel kernel, double spread, Index n) {
  if (spread < 1e-24) {  // Copies of one shape in several poses differ by rounding alone.
    fail("gamma=\"scale\" needs shapes that differ, but the ", n,
         " sample(s) have no spread. Give gamma as a number.");
  }
  kernel.gamma = kernel.type == KernelType::gaussian ? 1 / spread : 1 / std::sqrt(spread);
  return kernel;
}

}  // namespace

void check_kernel(const Kernel& kernel) {
  if (kernel.gamma) check_positive(*kernel.gamma, "gamma");
  if (kernel.divisor) check_positive(*kernel.divisor, "divisor");
  for (const auto& [weight, name] : {std::pair{kernel.size_weight, "size_weight"},
                                     std::pair{kernel.orientation_weight, "orientation_weight"}}) {
    check_non_negative(weight, name);
    if (weight > 1e100) fail(name, " must be at most 1e100.");
    if (weight != 0 && !is_stationary(kernel)) {
      fail(name, " applies only to the gaussian and laplacian kernels.");
    }
  }
  if (kernel.up && *kernel.up < 0) fail("up must be an axis from 0 on, got ", *kernel.up, ".");
  if (kernel.degree < 1) fail("degree must be at least 1, got ", kernel.degree, ".");
  check_non_negative(kernel.coef0, "coef0");  // A negative one is not positive definite.
  // ⟨ρ,ρ′⟩ is at most 3/2, which m = 1 reaches.
  if (kernel.type == KernelType::polynomial &&
      std::pow(1.5 + kernel.coef0, kernel.degree) > 1e250) {
    fail("degree=", kernel.degree, " with coef0=", kernel.coef0, " could overflow float64.");
  }
}

Formula kernel_formula(const Kernel& kernel) {
  Formula formula{.measure = Measure::polynomial,
                  .equivalence = equivalence_of(kernel),
                  .scale = 1 / kernel.divisor.value_or(1)};
  if (kernel.type == KernelType::polynomial) {
    formula.degree = kernel.degree;
    formula.coef0 = kernel.coef0;
  }
  if (!is_stationary(kernel)) return formula;
  if (!kernel.gamma) fail("The kernel has no gamma; pass it through fit_kernel first.");
  const double gamma = *kernel.gamma;
  formula.gamma = gamma;
  // Redo the pairs whose kernel value could be off by more than 1e-10.
  const double error = kClosedFormError * error_scale(kernel);
  const double magnified = gamma * error / 1e-10;
  if (kernel.type == KernelType::gaussian) {
    formula.measure = Measure::gaussian;
    if (magnified > 1) formula.careful_below = std::log(magnified) / gamma + 4 * error;
  } else {
    formula.measure = Measure::laplacian;
    const double reach = std::min(magnified / 2, 40 / gamma);  // exp(−40) hides any error.
    formula.careful_below = reach * reach + 4 * error;
  }
  return formula;
}

Formula distance_formula(const DistanceOptions& options) {
  const Measure measure = options.metric == Metric::riemannian        ? Measure::riemannian
                          : options.metric == Metric::full_procrustes ? Measure::full_procrustes
                          : options.metric == Metric::embedding       ? Measure::embedding
                                                                      : Measure::partial_procrustes;
  return {.measure = measure,
          .equivalence = equivalence_of(options),
          .careful_below = kSmallSquaredDistance};
}

double self_kernel(const Formula& formula, const Records& shapes, Index i) {
  if (formula.measure != Measure::polynomial) return 1;
  return formula.scale * std::pow(shapes.squared_norm(i) + formula.coef0, formula.degree);
}

void kernel_diagonal(ShapesView shapes, const Kernel& kernel, std::span<double> out,
                     const Execution& execution) {
  check_kernel(kernel);
  const Formula formula = kernel_formula(kernel);
  const Normalizer helmert(shapes, "X", true);
  check_size(out.size(), shapes.n, "out");
  Runner(execution).parallel_ranges(shapes.n, 2 * helmert.flops(), [&](Index begin, Index end) {
    const Records records(helmert, shapes.m, begin, end, equivalence_of(kernel));
    for (Index i = begin; i < end; ++i) out[i] = self_kernel(formula, records, i - begin);
  });
}

bool needs_all_pairs(const Kernel& kernel, Index n) {
  return is_stationary(kernel) && !kernel.gamma && n <= kMostForExactScale;
}

Kernel fit_with_all_pairs(const Records& shapes, const Kernel& kernel, double* squared,
                          Runner& runner) {
  check_kernel(kernel);
  const Index n = shapes.size();
  Formula formula = spread_formula(kernel);
  fill_symmetric(formula, shapes, squared, runner);
  const std::vector<double> ones(n, 1.0);
  double total = 0;
  for (Index i = 1; i < n; ++i) total += simd::routines().dot(squared + i * n, ones.data(), i);
  const Kernel fitted = with_scale(kernel, 2 * total / static_cast<double>(n * n), n);
  if (const double needed = kernel_formula(fitted).careful_below; needed > formula.careful_below) {
    formula.careful_below = needed;
    fill_symmetric(formula, shapes, squared, runner);
  }
  return fitted;
}

Kernel fit_kernel(const Records& shapes, std::span<const Index> ids, const Kernel& kernel,
                  Runner& runner) {
  check_kernel(kernel);
  if (is_stationary(kernel) ? kernel.gamma : kernel.divisor) return kernel;
  if (needs_all_pairs(kernel, shapes.size()) && (ids.empty() || std::ssize(ids) == shapes.size())) {
    return fit_with_all_pairs(shapes, kernel, Buffer(shapes.size() * shapes.size()).data(), runner);
  }
  std::vector<Index> members(ids.begin(), ids.end());
  if (ids.empty()) {
    members.resize(shapes.size());
    std::iota(members.begin(), members.end(), 0);
  }
  if (is_stationary(kernel)) {
    const double spread = mean_squared_distance(shapes, members, spread_formula(kernel), runner);
    return with_scale(kernel, spread, std::ssize(members));
  }
  const Formula formula = kernel_formula(kernel);
  const double variance = mean_squared_distance(shapes, members, formula, runner) / 2;
  if (!(variance > 1e-10 * self_kernel(formula, shapes, members[0]))) {
    fail("The ", members.size(), " sample(s) have too little spread for a linear or polynomial ",
         "kernel, whose values would differ by rounding alone. Use the gaussian kernel.");
  }
  Kernel fitted = kernel;
  fitted.divisor = variance;
  return fitted;
}

Kernel fit_kernel(ShapesView shapes, const Kernel& kernel, const Execution& execution) {
  Runner runner(execution);
  return fit_kernel(Records(shapes, "X", equivalence_of(kernel), runner), {}, kernel, runner);
}

}  // namespace kendall_ext
