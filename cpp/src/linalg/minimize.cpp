#include "linalg/minimize.hpp"

#include <algorithm>

#include "linalg/small_products.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

constexpr Index kMemory = 12;
constexpr double kLongestStep = 1;  // Radians; the constraints curve away from longer ones.

/// The last few steps and the changes of gradient over them, which stand in for the Hessian.
class Curvature {
 public:
  [[nodiscard]] bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  void record(std::vector<double> step, std::vector<double> change) {
    const Index size = std::ssize(step);
    const double product = inner(step.data(), change.data(), size);
    if (!(product > 1e-8 * length(step.data(), size) * length(change.data(), size))) {
      clear();  // The objective is not convex here.
      return;
    }
    if (std::ssize(pairs_) == kMemory) pairs_.erase(pairs_.begin());
    pairs_.push_back({std::move(step), std::move(change), product});
  }

  /// The inverse Hessian times v, by the two-loop recursion.
  [[nodiscard]] std::vector<double> solve(std::vector<double> v) const {
    if (empty()) return v;
    const Index size = std::ssize(v);
    std::array<double, kMemory> weights{};
    for (Index i = std::ssize(pairs_) - 1; i >= 0; --i) {
      weights[i] = inner(pairs_[i].step.data(), v.data(), size) / pairs_[i].product;
      add_scaled(-weights[i], pairs_[i].change.data(), size, v.data());
    }
    const Pair& last = pairs_.back();
    rescale(last.product / inner(last.change.data(), last.change.data(), size), size, v.data());
    for (Index i = 0; i < std::ssize(pairs_); ++i) {
      const double back = inner(pairs_[i].change.data(), v.data(), size) / pairs_[i].product;
      add_scaled(weights[i] - back, pairs_[i].step.data(), size, v.data());
    }
    return v;
  }

 private:
  struct Pair {
    std::vector<double> step;
    std::vector<double> change;
    double product;
  };
  std::vector<Pair> pairs_;
};

std::vector<double> difference(std::vector<double> a, const std::vector<double>& b) {
  add_scaled(-1, b.data(), std::ssize(b), a.data());
  return a;
}

}  // namespace

void check_stopping(double tol, int max_iter) {
  check_positive(tol, "tol");
  if (max_iter < 1) fail("max_iter must be at least 1, got ", max_iter, ".");
}

Minimum minimize(const Objective& objective, std::vector<double>& point, const Stopping& stopping) {
  const Index size = std::ssize(point);
  std::vector<double> gradient(size);
  std::vector<double> next(size);
  std::vector<double> next_gradient(size);
  Curvature curvature;
  Minimum result{.value = objective(point, gradient), .n_iter = 1};
  for (;; ++result.n_iter) {
    const double steepness = length(gradient.data(), size);
    result.converged = steepness <= stopping.tol;
    if (result.converged || result.n_iter >= stopping.max_iter) return result;

    const std::vector<double> ascent = curvature.solve(gradient);
    const double slope = inner(ascent.data(), gradient.data(), size);
    double step = std::min(1.0, kLongestStep / length(ascent.data(), size));
    double value = 0;
    bool descended = false;
    for (int halvings = 0; !descended && halvings < stopping.max_halvings; ++halvings, step /= 2) {
      next = point;
      add_scaled(-step, ascent.data(), size, next.data());
      value = objective(next, next_gradient);
      // Near the minimum the value no longer shows progress, but the gradient still does.
      const bool flatter = halvings == 0 || length(next_gradient.data(), size) < 0.99 * steepness;
      descended = value <=
                  result.value - 1e-4 * step * slope + (flatter ? stopping.noise : -stopping.noise);
    }
    if (!descended) {
      result.stalled = curvature.empty();
      if (result.stalled) return result;
      curvature.clear();
      continue;
    }
    curvature.record(difference(next, point), difference(next_gradient, gradient));
    point.swap(next);
    gradient.swap(next_gradient);
    result.value = value;
  }
}

}  // namespace kendall_ext
