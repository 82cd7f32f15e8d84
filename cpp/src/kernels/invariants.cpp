#include <algorithm>
#include <array>
#include <numbers>
#include <vector>

#include "geometry/preshape.hpp"
#include "kendall_ext/shapes.hpp"
#include "kernels/minors.hpp"
#include "simd/routines.hpp"
#include "support/checks.hpp"
#include "support/parallel.hpp"

namespace kendall_ext {
namespace {

/// Writes the entries of ρ that come from ZZᵀ, given Z by rows and by columns.
double* inner_products(const double* z, const double* columns, Index depth, Index m, double* out) {
  const simd::Routines& simd = simd::routines();
  double* off_diagonal = out + depth;
  std::fill_n(off_diagonal, depth * (depth - 1) / 2, 0.0);
  std::array<const double*, kMaxDim> later{};
  for (Index i = 0; i < depth; ++i) {
    double squared = 0;
    for (Index c = 0; c < m; ++c) {
      squared += z[i * m + c] * z[i * m + c];
      later[c] = columns + c * depth + i + 1;
    }
    out[i] = squared / std::numbers::sqrt2;
    simd.add_rows(later.data(), z + i * m, m, depth - i - 1, off_diagonal);
    off_diagonal += depth - i - 1;
  }
  return off_diagonal;
}

}  // namespace

double invariant_count(Index k, Index m, bool allow_reflection) {
  const auto depth = static_cast<double>(k - 1);
  double choices = allow_reflection || k - 1 < m ? 0 : 1;
  for (Index i = 0; i < m && choices > 0; ++i) {
    choices = choices * (depth - static_cast<double>(i)) / static_cast<double>(i + 1);
  }
  return depth * (depth + 1) / 2 + choices;
}

void invariants(ShapesView shapes, bool allow_reflection, std::span<double> out,
                const Execution& execution) {
  const Normalizer normalize(shapes, "X", true);
  const Index m = shapes.m;
  const Index depth = shapes.k - 1;
  const double count = invariant_count(shapes.k, m, allow_reflection);
  const double total = count * static_cast<double>(shapes.n);
  if (static_cast<double>(out.size()) != total) {
    fail("out has ", out.size(), " values, but needs ", total, ".");
  }
  // Threads take turns at whole huge pages; two that fault on the same one both have to clear it.
  const auto step = static_cast<Index>(std::clamp(total / 8, 1e4, 1e6) / count) + 1;
  Runner runner(execution);
  const double flops = (normalize.flops() + 10 * count) * static_cast<double>(step);
  runner.parallel_for((shapes.n + step - 1) / step, flops, [&](Index task, int) {
    std::vector<double> z(depth * m);
    std::vector<double> columns(depth * m * (m + 1) / 2);
    for (Index i = task * step; i < std::min(shapes.n, (task + 1) * step); ++i) {
      normalize(i, z.data());
      for (Index j = 0; j < depth; ++j) {
        for (Index c = 0; c < m; ++c) columns[c * depth + j] = z[j * m + c];
      }
      double* row = out.data() + i * static_cast<Index>(count);
      row = inner_products(z.data(), columns.data(), depth, m, row);
      if (!allow_reflection) all_minors(columns.data(), depth, m, row);
    }
  });
}

}  // namespace kendall_ext
