#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "geometry/units.hpp"
#include "kendall_ext/imputation.hpp"
#include "screening/example_search.hpp"
#include "screening/gaps.hpp"
#include "screening/local_residuals.hpp"
#include "screening/ridge_weights.hpp"

namespace kendall_ext {
namespace {

// These were within 10% of the least error on hands, wings, fish, leaves and skulls.
constexpr Index kFewestNeighbors = 100;
constexpr Index kMostNeighbors = 200;  ///< Between the two, there is one for each coordinate.

constexpr double kSameShape = 1e-14;  ///< A squared distance that is rounding error.
constexpr double kFlat = 1e-12;       ///< A variance, at unit size, that is rounding error.
/// With less than this share of the usual variance along an axis, the present landmarks would
/// magnify their errors some thirty times in the rotation.
constexpr double kLeastSpread = 1e-3;
/// Missing landmarks that lie this many times further out in one neighbour than in most, and than
/// the present ones, are a gross error.
constexpr double kMostReach = 3;
constexpr Index kShapesForSpread = 32;

using Point = std::array<double, kMaxDim>;

/// The variances of a preshape along its principal axes, largest first.
Point spread(const double* preshape, Index k, Index m) {
  // Jacobi's method, which unlike Eigen's solver for any m allocates nothing.
  Square a;
  cross_product(preshape, preshape, k, m, a.data());
  for (bool turned = true; std::exchange(turned, false);) {
    for (Index p = 0; p < m; ++p) {
      for (Index q = p + 1; q < m; ++q) {
        if (!(std::abs(a[p * m + q]) > kFlat / 100)) continue;
        const double half_gap = (a[q * m + q] - a[p * m + p]) / 2;
        const double radius = std::sqrt(half_gap * half_gap + a[p * m + q] * a[p * m + q]);
        const double tangent = a[p * m + q] / (half_gap + std::copysign(radius, half_gap));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent);
        turn_columns(cosine, cosine * tangent, p, q, m, m, a.data());
        transpose_square(m, a.data());
        turn_columns(cosine, cosine * tangent, p, q, m, m, a.data());
        turned = true;
      }
    }
  }
  Point variances{};
  for (Index p = 0; p < m; ++p) variances[p] = a[p * m + p];
  std::ranges::sort(std::span(variances).first(m), std::greater());
  return variances;
}

struct Model {
  Preshapes examples;
  ExampleSearch search;
  Point usual_spread{};
  Index rank = 0;  ///< The number of dimensions that the examples span.

  Model(ShapesView shapes, std::span<const std::uint8_t> measured, Equivalence equivalence,
        Runner& runner)
      : examples(shapes, "examples", equivalence, runner), search(examples, measured) {
    const Index count = std::min(shapes.n, kShapesForSpread);
    for (Index i = 0; i < count; ++i) {
      const Point own = spread(examples[i * shapes.n / count], shapes.k, shapes.m);
      add_scaled(1 / static_cast<double>(count), own.data(), shapes.m, usual_spread.data());
    }
    rank = std::ranges::count_if(usual_spread, [](double variance) { return variance > kFlat; });
  }

  [[nodiscard]] Index n_neighbors() const {
    return std::clamp(examples.space().size(), kFewestNeighbors, kMostNeighbors);
  }
};

/// Completes specimens, one at a time. It works in the frame in which a specimen's present
/// landmarks are a preshape, with those landmarks first and the missing ones after them.
class Filler {
 public:
  Filler(const Model& model, ShapesView shapes, Runner& runner)
      : model_(model),
        shapes_(shapes),
        runner_(runner),
        m_(shapes.m),
        size_(shapes.k * shapes.m),
        step_(round_up(size_, simd::kMaxLanes)) {}

  Unplaced operator()(Index i, double* x) {
    gaps_.read(shapes_, i);
    if (gaps_.missing.empty()) return std::nullopt;
    const Index n_present = std::ssize(gaps_.present);
    require_anchors(i, n_present, model_.rank + 1);
    known_ = n_present * m_;
    rows_.resize(std::min(model_.n_neighbors(), model_.examples.n()) * step_);
    fitted_.resize(step_);
    preshape_.resize(known_);
    gather_rows(x, gaps_.present, m_, fitted_.data());
    const Point centre = centroid(fitted_.data(), n_present, m_);
    const Size size = normalize(i);
    if (is_too_flat()) return gaps_.missing[0];

    superimpose_neighbors();
    if (std::ranges::count(weights_, 0) == std::ssize(weights_)) return gaps_.missing[0];
    drop_gross_errors();
    regress();
    add_local_residuals(preshape_.data(), n_present, std::ssize(gaps_.missing), m_, fitted_.data(),
                        runner_);
    const double* estimate = &fitted_[known_];
    for (const Index j : gaps_.missing) {
      for (Index c = 0; c < m_; ++c, ++estimate) {
        double& value = x[j * m_ + c];
        if (std::isnan(value)) value = checked_estimate(i, centre[c] + in_units(*estimate, size));
      }
    }
    runner_.checkpoint();
    return std::nullopt;
  }

 private:
  /// Makes a preshape of the present landmarks.
  Size normalize(Index i) {
    try {
      return Normalizer({fitted_.data(), 1, known_ / m_, m_}, "X", false)(0, preshape_.data());
    } catch (const SpecimenError& error) {
      fail_specimen("X", i, error.reason());
    }
  }

  /// Whether the present landmarks fail to fix the rotation of the others.
  [[nodiscard]] bool is_too_flat() const {
    const bool reflect = model_.examples.space().equivalence.allow_reflection;
    const Index axis = std::min(model_.rank, reflect ? m_ : m_ - 1) - 1;
    return axis > 0 && spread(preshape_.data(), known_ / m_, m_)[axis] <
                           kLeastSpread * model_.usual_spread[axis];
  }

  /// Fits the nearest examples on the present landmarks, and weights each by its inverse squared
  /// distance. One whose present landmarks coincide gets no weight.
  void superimpose_neighbors() {
    order_.assign(gaps_.present.begin(), gaps_.present.end());
    order_.insert(order_.end(), gaps_.missing.begin(), gaps_.missing.end());
    const simd::PartialShape shape{
        shapes_.k,        m_,
        order_.data(),    std::ssize(gaps_.present),
        preshape_.data(), model_.examples.space().equivalence.allow_reflection};
    const Scratch<ExampleSearch::Match> matches =
        model_.search.nearest(shape, model_.n_neighbors());
    const Index count = std::ssize(matches);
    weights_.resize(count);
    reach_.resize(count);
    Scratch<const double*> examples(count);
    for (Index e = 0; e < count; ++e) examples[e] = model_.examples[matches[e].example];
    Buffer scratch = Buffer::scratch(size_ * simd::kMaxLanes);
    simd::search_routines().fit_examples(
        shape, {examples.data(), count, scratch.data(), rows_.data(), step_, weights_.data(),
                reach_.data()});
    n_fitted_ = count - std::ranges::count_if(weights_, [](double x) { return std::isinf(x); });
    bool found_itself = false;
    for (Index e = 0; e < count; ++e) {
      // A training specimen must not supply its own hidden landmarks.
      const bool is_itself = n_fitted_ > 1 && !found_itself && weights_[e] < kSameShape;
      weights_[e] = is_itself ? 0 : matches[e].trust / (weights_[e] + kSameShape);
      found_itself = found_itself || is_itself;
    }
  }

  /// The search cannot see an error, such as a code of 9999, in a landmark that the specimen lacks.
  void drop_gross_errors() {
    if (std::ranges::max(reach_) <= kMostReach) return;
    Scratch<double> used;
    used.reserve(reach_.size());
    for (Index e = 0; e < std::ssize(reach_); ++e) {
      if (weights_[e] > 0) used.push_back(reach_[e]);
    }
    const auto median = used.begin() + std::ssize(used) / 2;
    std::ranges::nth_element(used, median);
    for (Index e = 0; e < std::ssize(reach_); ++e) {
      if (reach_[e] > kMostReach * std::max(*median, 1.0)) weights_[e] = 0;
    }
  }

  /// Weighted ridge regression of all coordinates on the present ones. In rows_, those are
  /// differences from the specimen, so the prediction is wanted at 0.
  void regress() {
    const Index count = std::ssize(weights_);
    rescale(1 / std::reduce(weights_.begin(), weights_.end()), count, weights_.data());
    Scratch<const double*> rows(count);
    for (Index e = 0; e < count; ++e) rows[e] = &rows_[e * step_];
    const simd::Routines& simd = simd::routines();
    std::ranges::fill(fitted_, 0);
    simd.add_rows(rows.data(), weights_.data(), count, step_, fitted_.data());
    for (Index e = 0; e < count; ++e) {
      const double root = std::sqrt(weights_[e]);
      double* row = &rows_[e * step_];
      for (Index j = 0; j < size_; ++j) row[j] = root * (row[j] - fitted_[j]);
    }
    const Index dimension = ShapeSpace{known_ / m_, m_}.dimension();
    ridge_weights({rows_.data(), count, known_, step_, n_fitted_, dimension}, fitted_.data(),
                  weights_.data());
    simd.add_rows(rows.data(), weights_.data(), count, step_, fitted_.data());
    add_scaled(1, preshape_.data(), known_, fitted_.data());
  }

  const Model& model_;
  ShapesView shapes_;
  Runner& runner_;
  Index m_;
  Index size_;
  Index step_;          ///< size_, padded with zeros to whole vectors.
  Index known_ = 0;     ///< The number of coordinates of the present landmarks.
  Index n_fitted_ = 0;  ///< The neighbours that could be superimposed.
  Gaps gaps_;
  Scratch<Index> order_;
  Scratch<double> preshape_;
  Scratch<double> rows_;  ///< (neighbours, step_)
  Scratch<double> weights_;
  Scratch<double> reach_;
  Scratch<double> fitted_;
};

}  // namespace

struct RegressionImputer::Impl : Model {
  using Model::Model;
};

RegressionImputer::RegressionImputer(ShapesView examples, std::span<const std::uint8_t> measured,
                                     const ImputeOptions& options, const Execution& execution) {
  check_view(examples, "examples");
  if (!measured.empty()) {
    check_size(measured.size(), examples.n * examples.k, "measured");
    for (Index j = 0; j < examples.k; ++j) {
      Index i = 0;
      while (i < examples.n && measured[i * examples.k + j] == 0) ++i;
      if (i == examples.n) fail_unmeasured(j);
    }
  }
  Runner runner(execution);
  impl_ = std::make_shared<const Impl>(examples, measured, equivalence_of(options), runner);
}

std::vector<SpecimenError> RegressionImputer::impute(ShapesView shapes, std::span<double> out,
                                                     const Execution& execution) const {
  const ShapeSpace& space = impl_->examples.space();
  check_view(shapes, "X");
  check_layout(shapes, "X", space.k, space.m, "the training set");
  Runner runner(execution);
  const Index work = impl_->examples.n() * space.m + impl_->n_neighbors() * kFewestNeighbors;
  return fill_each(shapes, out, 2.0 * static_cast<double>(work * space.size()), runner,
                   [&] { return Filler(*impl_, shapes, runner); });
}

bool RegressionImputer::try_impute(std::span<double> shape) const {
  const ShapeSpace& space = impl_->examples.space();
  check_size(shape.size(), space.size(), "shape");
  const Execution serial{1};
  Runner runner(serial);
  return !Filler(*impl_, {shape.data(), 1, space.k, space.m}, runner)(0, shape.data());
}

}  // namespace kendall_ext
