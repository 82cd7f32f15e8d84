#include <algorithm>

#include "kendall_ext/svm.hpp"
#include "kernels/coefficients.hpp"
#include "support/checks.hpp"
#include "support/scratch.hpp"
#include "svm/one_vs_one.hpp"

namespace kendall_ext {

struct SvcModel::Impl {
  Formula formula;
  Panels support;
  Coefficients coefficients;
  std::vector<Index> class_start;  ///< Where each class's support shapes begin, and the total.
  std::vector<double> intercept;

  [[nodiscard]] Index n_classes() const { return std::ssize(class_start) - 1; }

  /// Calls consume(i, decisions of all pairs) for each shape, from several threads. Each kernel
  /// value is computed once, and serves every pair that its support shape belongs to.
  void decide(ShapesView shapes, const Execution& execution,
              Callback<Index, const double*> consume) const {
    const Index classes = n_classes();
    const Index width = coefficients.width();
    const Index per_row = classes * width;
    const Index height = std::max<Index>(1, 262144 / per_row);
    Runner runner(execution);
    const auto strip = [&](const Records& rows, Index offset) {
      Scratch<double> decisions(intercept.size());
      for (Index first = 0; first < rows.size(); first += height) {
        const Index count = std::min(height, rows.size() - first);
        // For each row and class: the sum over its support shapes, against each other class.
        Scratch<double> sums(count * per_row);
        stream_blocks(formula, rows, first, count, support, runner, [&](const Block& block) {
          for (Index c = 0; c < classes; ++c) {
            const Index begin = std::max(class_start[c], block.begin);
            const Index end = std::min(class_start[c + 1], block.begin + block.n_columns);
            for (Index r = 0; begin < end && r < count; ++r) {
              coefficients.add(block.row(r) + (begin - block.begin), begin, end - begin,
                               &sums[r * per_row + c * width]);
            }
          }
        });
        for (Index r = 0; r < count; ++r) {
          const double* sum = &sums[r * per_row];
          for (Index a = 0, p = 0; a < classes; ++a) {
            for (Index b = a + 1; b < classes; ++b, ++p) {
              decisions[p] = sum[a * width + b - 1] + sum[b * width + a] + intercept[p];
            }
          }
          consume(offset + first + r, decisions.data());
        }
      }
    };
    for_each_strip(shapes, support, formula.equivalence, runner, strip);
  }
};

SvcModel::SvcModel(ShapesView support_shapes, const SvcParameters& parameters,
                   const Execution& execution) {
  const Index classes = std::ssize(parameters.n_support);
  check_class_count(classes);
  check_kernel(parameters.kernel);
  check_size(parameters.intercept.size(), classes * (classes - 1) / 2, "intercept");
  check_finite(parameters.intercept, "intercept");
  std::vector<Index> class_start{0};
  for (const Index count : parameters.n_support) {
    if (count < 0 || count > support_shapes.n) fail("n_support has a count of ", count, ".");
    class_start.push_back(class_start.back() + count);
  }
  check_size(support_shapes.n, class_start.back(), "The array of support shapes");
  Runner runner(execution);
  impl_ = std::make_shared<const Impl>(
      Impl{kernel_formula(parameters.kernel),
           Panels(support_shapes, "support shapes", equivalence_of(parameters.kernel), runner),
           Coefficients(parameters.coefficients, support_shapes.n, classes - 1),
           std::move(class_start), parameters.intercept});
}

Index SvcModel::n_classes() const { return impl_->n_classes(); }

std::vector<Index> SvcModel::predict(ShapesView shapes, const Execution& execution) const {
  check_view(shapes, "X");
  std::vector<Index> labels(shapes.n);
  impl_->decide(shapes, execution, [&](Index i, const double* decisions) {
    double scores[kMaxClasses];
    class_scores(decisions, 1, n_classes(), scores);
    labels[i] = best_class(scores, n_classes());
  });
  return labels;
}

void SvcModel::decision_function(ShapesView shapes, std::span<double> out,
                                 const Execution& execution) const {
  const Index width = score_width(n_classes());
  check_size(out.size(), shapes.n * width, "out");
  impl_->decide(shapes, execution, [&](Index i, const double* decisions) {
    class_scores(decisions, 1, n_classes(), &out[i * width]);
  });
}

void SvcModel::pair_decisions(ShapesView shapes, std::span<double> out,
                              const Execution& execution) const {
  const Index width = std::ssize(impl_->intercept);
  check_size(out.size(), shapes.n * width, "out");
  impl_->decide(shapes, execution, [&](Index i, const double* decisions) {
    std::copy_n(decisions, width, &out[i * width]);
  });
}

}  // namespace kendall_ext
