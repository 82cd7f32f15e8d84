#include <algorithm>
#include <optional>
#include <vector>

#include "kendall_ext/kernels.hpp"
#include "kernels/formula.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

/// @param formula empty for that of `unfitted`, whose gamma comes from Y, or from X without a Y.
void fill(ShapesView x, const ShapesView* y, std::optional<Formula> formula, const Kernel& unfitted,
          std::span<double> out, const Execution& execution) {
  Runner runner(execution);
  const Equivalence equivalence = formula ? formula->equivalence : equivalence_of(unfitted);
  const auto fitted_to = [&](const Records& reference) {
    return formula ? *formula : kernel_formula(fit_kernel(reference, {}, unfitted, runner));
  };
  const Records rows(x, "X", equivalence, runner);
  check_size(out.size(), x.n * (y ? y->n : x.n), "out");
  if (y == nullptr) return fill_symmetric(fitted_to(rows), rows, out.data(), runner);
  check_layout(*y, "Y", x.k, x.m, "X");
  if (formula)
    return fill_matrix(*formula, rows, Panels(*y, "Y", equivalence, runner), out.data(), runner);
  const Records columns(*y, "Y", equivalence, runner);
  fill_matrix(fitted_to(columns), rows, Panels(columns, runner), out.data(), runner);
}

void fill(ShapesView x, const ShapesView* y, Kernel kernel, std::span<double> out,
          const Execution& execution) {
  kernel.divisor = kernel.divisor.value_or(1);  // kernel_matrix is raw.
  check_kernel(kernel);
  const bool complete = !is_stationary(kernel) || kernel.gamma;
  fill(x, y, complete ? std::optional(kernel_formula(kernel)) : std::nullopt, kernel, out,
       execution);
}

void fill(ShapesView x, const ShapesView* y, const DistanceOptions& options, std::span<double> out,
          const Execution& execution) {
  fill(x, y, distance_formula(options), {}, out, execution);
}

}  // namespace

void kernel_matrix(ShapesView x, ShapesView y, const Kernel& kernel, std::span<double> out,
                   const Execution& execution) {
  fill(x, &y, kernel, out, execution);
}

void kernel_matrix(ShapesView x, const Kernel& kernel, std::span<double> out,
                   const Execution& execution) {
  if (!needs_all_pairs(kernel, x.n)) {
    fill(x, nullptr, kernel, out, execution);
    return;
  }
  Runner runner(execution);
  const Records shapes(x, "X", equivalence_of(kernel), runner);
  check_size(out.size(), x.n * x.n, "out");
  const Formula formula = kernel_formula(fit_with_all_pairs(shapes, kernel, out.data(), runner));
  runner.parallel_ranges(std::ssize(out), 30, [&](Index begin, Index end) {
    simd::routines().from_squared(&out[begin], end - begin, formula, &out[begin]);
  });
}

void pairwise_distances(ShapesView x, ShapesView y, const DistanceOptions& options,
                        std::span<double> out, const Execution& execution) {
  fill(x, &y, options, out, execution);
}

void pairwise_distances(ShapesView x, const DistanceOptions& options, std::span<double> out,
                        const Execution& execution) {
  fill(x, nullptr, options, out, execution);
}

void distance(ShapesView x, ShapesView y, const DistanceOptions& options, std::span<double> out,
              const Execution& execution) {
  const Normalizer normalize_x(x, "X", false);
  const Normalizer normalize_y(y, "Y", false);
  check_layout(y, "Y", x.k, x.m, "X");
  if (x.n != y.n && x.n != 1 && y.n != 1) {
    fail("X has ", x.n, " specimens and Y has ", y.n,
         "; give as many of each, or one. pairwise_distances compares all with all.");
  }
  const Index n = std::max(x.n, y.n);
  check_size(out.size(), n, "out");
  const Formula formula = distance_formula(options);
  const Index size = x.k * x.m;
  const double flops = 2 * normalize_x.flops() + static_cast<double>(8 * size * x.m) + 3000;
  Runner(execution).parallel_ranges(n, flops, [&](Index begin, Index end) {
    const auto preshapes = [&](const Normalizer& normalize, bool single) {
      const Index count = single ? 1 : end - begin;
      Buffer result(count * size);
      for (Index i = 0; i < count; ++i) normalize(single ? 0 : begin + i, &result[i * size]);
      return result;
    };
    const Buffer z = preshapes(normalize_x, x.n == 1);
    const Buffer w = preshapes(normalize_y, y.n == 1);
    simd::routines().pair_distances(
        {x.k, x.m, z.data(), x.n == 1 ? 0 : size, w.data(), y.n == 1 ? 0 : size, end - begin},
        formula, out.data() + begin);
  });
}

}  // namespace kendall_ext
