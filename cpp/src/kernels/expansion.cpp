#include <optional>
#include <vector>

#include "kendall_ext/kernels.hpp"
#include "kernels/coefficients.hpp"
#include "kernels/formula.hpp"
#include "linalg/small_products.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

constexpr Index kMostSummedOutputs = 64;  // Beyond this, a matrix product beats sums row by row.

}  // namespace

struct KernelExpansion::Impl {
  Impl(ShapesView shapes, const Kernel& kernel, std::span<const double> coefficients,
       std::span<const double> constants, Runner& runner)
      : formula(kernel_formula(kernel)),
        centers(shapes, "centers", equivalence_of(kernel), runner),
        intercept(constants.begin(), constants.end()) {
    const Index outputs = std::ssize(intercept);
    if (outputs <= kMostSummedOutputs) {
      few.emplace(coefficients, shapes.n, outputs);
      return;
    }
    check_size(coefficients.size(), shapes.n * outputs, "coefficients");
    check_finite(coefficients, "coefficients");
    many.assign(coefficients.begin(), coefficients.end());
  }

  /// The length of one shape's sums.
  [[nodiscard]] Index width() const { return few ? few->width() : std::ssize(intercept); }

  void add(const Block& block, double* sums) const {
    const Index step = width();
    if (few) {
      for (Index r = 0; r < block.n_rows; ++r) {
        few->add(block.row(r), block.begin, block.n_columns, sums + r * step);
      }
      return;
    }
    Buffer part = Buffer::scratch(block.n_rows * step);
    simd::routines().product({block.n_rows, block.n_columns, step, block.values, block.n_columns, 1,
                              &many[block.begin * step], step, 1, part.data(), step});
    add_scaled(1, part.data(), part.size(), sums);
  }

  Formula formula;
  Panels centers;
  std::vector<double> intercept;
  std::optional<Coefficients> few;  ///< The coefficients are here, or else row-major in `many`.
  std::vector<double> many;
};

KernelExpansion::KernelExpansion(ShapesView centers, const Kernel& kernel,
                                 std::span<const double> coefficients,
                                 std::span<const double> intercept, const Execution& execution) {
  check_kernel(kernel);
  check_finite(intercept, "intercept");
  Runner runner(execution);
  impl_ = std::make_shared<const Impl>(centers, kernel, coefficients, intercept, runner);
}

Index KernelExpansion::n_outputs() const { return std::ssize(impl_->intercept); }

void KernelExpansion::evaluate(ShapesView shapes, std::span<double> out,
                               const Execution& execution) const {
  const Impl& self = *impl_;
  const Index outputs = n_outputs();
  const Index width = self.width();
  check_size(out.size(), shapes.n * outputs, "out");
  Runner runner(execution);
  const auto strip = [&](const Records& rows, Index first) {
    Scratch<double> sums(rows.size() * width);
    stream_blocks(self.formula, rows, 0, rows.size(), self.centers, runner,
                  [&](const Block& block) { self.add(block, sums.data()); });
    for (Index r = 0; r < rows.size(); ++r) {
      for (Index t = 0; t < outputs; ++t) {
        out[(first + r) * outputs + t] = sums[r * width + t] + self.intercept[t];
      }
    }
  };
  for_each_strip(shapes, self.centers, self.formula.equivalence, runner, strip);
}

}  // namespace kendall_ext
