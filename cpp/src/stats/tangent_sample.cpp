#include "stats/tangent_sample.hpp"

#include <algorithm>

#include "linalg/dense_algebra.hpp"
#include "support/checks.hpp"

namespace kendall_ext {

TangentSample::TangentSample(ShapesView shapes, std::string_view name, const MeanOptions& options,
                             Runner& runner)
    : logs(shapes, name, equivalence_of(options), runner),
      mean(mean_of(logs, MeanKind::frechet, {}, options, runner)),
      sum_of_squares(logs.to_tangent(mean.mean.data(), runner)) {
  constexpr double kRoundingError = 1e-14;  // Radians.
  if (sum_of_squares <= static_cast<double>(shapes.n) * kRoundingError * kRoundingError) {
    fail("The shapes in ", name, " do not vary (n_samples = ", shapes.n, ").");
  }
}

void exp_of_combinations(ShapesView base, ShapesView vectors, std::span<const double> weights,
                         std::span<const double> offset, std::span<double> out,
                         const Execution& execution) {
  check_view(base, "The model");
  check_view(vectors, "The model");
  check_layout(vectors, "The model's basis", base.k, base.m, "its base point");
  const ShapeSpace space{base.k, base.m};
  const Index size = space.size();
  const Index p = vectors.n;
  const Index n = std::ssize(weights) / p;
  if (!offset.empty()) check_size(offset.size(), p, "covariate_mean");
  check_size(weights.size(), n * p, "X");
  check_size(out.size(), n * size, "out");
  const auto rows = row_starts(vectors.data, p, size);
  const auto flops = static_cast<double>((2 * p + 10) * size + 200);
  Runner(execution).parallel_ranges(n, flops, [&](Index begin, Index end) {
    std::vector<double> factors(p);
    for (Index i = begin; i < end; ++i) {
      std::copy_n(&weights[i * p], p, factors.data());
      add_scaled(-1, offset.data(), std::ssize(offset), factors.data());
      double* v = &out[i * size];
      std::fill_n(v, size, 0.0);
      simd::routines().add_rows(rows.data(), factors.data(), p, size, v);
      if (!(inner(v, v, size) < 1e300)) fail("X: row ", i, " is not finite, or too large.");
      space.exp(base.data, v);
    }
  });
}

}  // namespace kendall_ext
