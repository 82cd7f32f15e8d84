#include <algorithm>
#include <cmath>

#include "linalg/small_products.hpp"
#include "screening/gaps.hpp"
#include "screening/screening.hpp"
#include "support/checks.hpp"
#include "support/parallel.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {
namespace {

/// A pivot is the energy that it takes to move a missing landmark by the reference's radius. Below
/// this the anchors barely hold it, and their errors would be magnified some thirty times.
constexpr double kLeastPivot = 1e-3;

/// Solves B_gg·x_g = −B_gp·x_p for the gaps g of one coordinate, given the present ones p. The
/// system is only as large as the gaps, and its factor is kept while they stay the same.
class GapSolver {
 public:
  GapSolver(const double* energy, Index k, Index n_anchors, Runner& runner)
      : energy_(energy), k_(k), n_anchors_(n_anchors), runner_(runner), found_(k), values_(k) {
    gaps_.reserve(k);
    factored_.reserve(k);
  }

  /// Fills a (k, m) shape.
  Unplaced operator()(Index specimen, Index m, double* x) {
    for (Index c = 0; c < m; ++c) {
      if (const Unplaced landmark = fill(specimen, m, x + c)) return landmark;
    }
    return std::nullopt;
  }

 private:
  /// Fills the k values that lie `step` apart.
  Unplaced fill(Index specimen, Index step, double* x) {
    Index g = 0;
    for (Index j = 0; j < k_;
         ++j) {  // Gaps are unpredictable, so they are listed without a branch.
      const double value = x[j * step];
      if (std::isinf(value))
        fail_specimen("X", specimen, "has infinity at landmark ", Landmark{j}, ".");
      found_[g] = j;
      g += std::isnan(value) ? 1 : 0;
    }
    if (g == 0) return std::nullopt;
    gaps_.assign(found_.begin(), found_.begin() + g);
    if (const Unplaced landmark = gaps_ == factored_ ? std::nullopt : factor(specimen)) {
      return landmark;
    }
    Index last = k_ - 1;
    while (last > 0 && std::isnan(x[last * step])) --last;
    const double origin = x[last * step];  // Subtracted, so that a far offset costs no digits.
    for (Index j = 0; j < k_; ++j) values_[j] = x[j * step] - origin;
    for (const Index j : gaps_) values_[j] = 0;
    for (Index a = 0; a < g; ++a) {
      const double pull = inner(energy_ + gaps_[a] * k_, values_.data(), k_);
      solution_[a] = -(pull + inner(&lower_[a * g], solution_.data(), a)) / lower_[a * g + a];
    }
    for (Index a = g - 1; a >= 0; --a) {
      const double value = solution_[a] / lower_[a * g + a];
      add_scaled(-value, &lower_[a * g], a, solution_.data());
      x[gaps_[a] * step] = checked_estimate(specimen, value + origin);
    }
    return std::nullopt;
  }

  Unplaced factor(Index specimen) {
    const Index g = std::ssize(gaps_);
    require_anchors(specimen, k_ - g, n_anchors_);
    factored_.clear();
    lower_.resize(g * g);
    solution_.resize(g);
    for (Index a = 0; a < g; ++a) {
      double* row = &lower_[a * g];
      const double* energies = energy_ + gaps_[a] * k_;
      for (Index b = 0; b < a; ++b) {
        row[b] = (energies[gaps_[b]] - inner(row, &lower_[b * g], b)) / lower_[b * g + b];
      }
      const double pivot = energies[gaps_[a]] - inner(row, row, a);
      if (!(pivot > kLeastPivot)) return gaps_[a];
      row[a] = std::sqrt(pivot);
      if (a % 64 == 63) runner_.checkpoint();
    }
    factored_ = gaps_;
    return std::nullopt;
  }

  const double* energy_;
  Index k_;
  Index n_anchors_;
  Runner& runner_;
  Scratch<Index> found_;
  Scratch<Index> gaps_;
  Scratch<Index> factored_;
  Scratch<double> values_;
  Scratch<double> lower_;
  Scratch<double> solution_;
};

}  // namespace

std::vector<SpecimenError> impute(ShapesView shapes, std::span<const double> energy,
                                  Index n_anchors, std::span<double> out,
                                  const Execution& execution) {
  check_view(shapes, "X");
  check_size(energy.size(), shapes.k * shapes.k, "energy");
  Runner runner(execution);
  return fill_each(shapes, out, 40.0 * static_cast<double>(shapes.k * shapes.m), runner, [&] {
    return [m = shapes.m, solver = GapSolver(energy.data(), shapes.k, n_anchors, runner)](
               Index i, double* x) mutable { return solver(i, m, x); };
  });
}

bool try_impute(std::span<double> shape, Index m, std::span<const double> energy, Index n_anchors) {
  const Index k = std::ssize(shape) / m;
  check_size(energy.size(), k * k, "energy");
  const Execution serial{1};
  Runner runner(serial);
  return !GapSolver(energy.data(), k, n_anchors, runner)(0, m, shape.data());
}

}  // namespace kendall_ext
