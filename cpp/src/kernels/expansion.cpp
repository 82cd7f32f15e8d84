#include <vector>

#include "kendall_ext/kernels.hpp"
#include "kernels/coefficients.hpp"
#include "kernels/formula.hpp"
#include "support/checks.hpp"

namespace kendall_ext {

struct KernelExpansion::Impl {
  Formula formula;
  Panels centers;
  Coefficients coefficients;
  std::vector<double> intercept;
};

KernelExpansion::KernelExpansion(ShapesView centers, const Kernel& kernel,
                                 std::span<const double> coefficients,
                                 std::span<const double> intercept, const Execution& execution) {
  check_kernel(kernel);
  check_finite(intercept, "intercept");
  Runner runner(execution);
  impl_ = std::make_shared<const Impl>(
      Impl{kernel_formula(kernel),
           Panels(centers, "centers", equivalence_of(kernel), runner),
           Coefficients(coefficients, centers.n, std::ssize(intercept)),
           {intercept.begin(), intercept.end()}});
}

Index KernelExpansion::n_outputs() const { return std::ssize(impl_->intercept); }

void KernelExpansion::evaluate(ShapesView shapes, std::span<double> out,
                               const Execution& execution) const {
  const Impl& self = *impl_;
  const Index outputs = n_outputs();
  const Index width = self.coefficients.width();
  check_size(out.size(), shapes.n * outputs, "out");
  Runner runner(execution);
  const auto strip = [&](const Records& rows, Index first) {
    std::vector<double> sums(rows.size() * width);
    stream_blocks(self.formula, rows, 0, rows.size(), self.centers, runner,
                  [&](const Block& block) {
                    for (Index r = 0; r < block.n_rows; ++r) {
                      self.coefficients.add(block.row(r), block.begin, block.n_columns,
                                            sums.data() + r * width);
                    }
                  });
    for (Index r = 0; r < rows.size(); ++r) {
      for (Index t = 0; t < outputs; ++t) {
        out[(first + r) * outputs + t] = sums[r * width + t] + self.intercept[t];
      }
    }
  };
  for_each_strip(shapes, self.centers, self.formula.equivalence, runner, strip);
}

}  // namespace kendall_ext
