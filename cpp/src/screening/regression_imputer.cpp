#include <algorithm>
#include <cmath>
#include <numeric>

#include "geometry/units.hpp"
#include "kendall_ext/imputation.hpp"
#include "linalg/dense_algebra.hpp"
#include "screening/example_search.hpp"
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
Point spread(const double* preshape, Index k, Index m, Runner& runner) {
  Square scatter;
  Square axes;
  Point variances{};
  cross_product(preshape, preshape, k, m, scatter.data());
  const LinearAlgebra built_in;
  DenseAlgebra(built_in, runner).eigen({scatter.data(), m, m}, m, variances.data(), axes.data());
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
      const Point own = spread(examples[i * shapes.n / count], shapes.k, shapes.m, runner);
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
      : model_(model), shapes_(shapes), runner_(runner), m_(shapes.m), size_(shapes.k * shapes.m) {}

  void operator()(Index i, double* x) {
    gaps_.read(shapes_, i);
    if (gaps_.missing.empty()) return;
    const Index n_present = std::ssize(gaps_.present);
    require_anchors(i, n_present, model_.rank + 1);
    known_ = n_present * m_;
    fitted_.resize(size_);
    preshape_.resize(known_);
    gather_rows(x, gaps_.present, m_, fitted_.data());
    const Point centre = centroid(fitted_.data(), n_present, m_);
    const Size size = normalize(i);

    model_.search.nearest(preshape_.data(), gaps_, model_.n_neighbors(), matches_);
    superimpose_neighbors();
    if (weights_.empty()) fail_too_flat(i, gaps_.missing[0]);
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
  }

 private:
  /// Makes a preshape of the present landmarks, which must fix the rotation of the others.
  Size normalize(Index i) {
    const Index n_present = std::ssize(gaps_.present);
    Size size{};
    try {
      size = Normalizer({fitted_.data(), 1, n_present, m_}, "X", false)(0, preshape_.data());
    } catch (const SpecimenError& error) {
      fail_specimen("X", i, error.reason());
    }
    const bool reflect = model_.examples.space().equivalence.allow_reflection;
    const Index axis = std::min(model_.rank, reflect ? m_ : m_ - 1) - 1;
    if (axis > 0 && spread(preshape_.data(), n_present, m_, runner_)[axis] <
                        kLeastSpread * model_.usual_spread[axis]) {
      fail_too_flat(i, gaps_.missing[0]);
    }
    return size;
  }

  /// Fits each match on the present landmarks, and weights it by its inverse squared distance.
  void superimpose_neighbors() {
    const Index n_present = std::ssize(gaps_.present);
    rows_.resize(matches_.size() * size_);
    weights_.clear();
    for (const ExampleSearch::Match& match : matches_) {
      double* row = &rows_[weights_.size() * size_];
      if (take(model_.examples[match.example], row)) weights_.push_back(match.trust);
    }
    const Index count = std::ssize(weights_);
    turns_.resize(count * m_ * m_);
    simd::routines().rotations({n_present, m_, preshape_.data(), 0, rows_.data(), size_, count},
                               model_.examples.space().equivalence.allow_reflection, turns_.data());
    bool found_itself = false;
    for (Index e = 0; e < count; ++e) {
      double* row = &rows_[e * size_];
      times_square(row, &turns_[e * m_ * m_], shapes_.k, m_, row);
      add_scaled(-1, preshape_.data(), known_, row);
      const double squared = inner(row, row, known_);
      weights_[e] /= squared + kSameShape;
      if (count > 1 && !found_itself && squared < kSameShape) {
        found_itself = true;  // A training specimen must not supply its own hidden landmarks.
        weights_[e] = 0;
      }
    }
  }

  /// The search cannot see an error, such as a code of 9999, in a landmark that the specimen lacks.
  void drop_gross_errors() {
    const Index count = std::ssize(weights_);
    std::vector<double> reach(count);
    std::vector<double> used;
    for (Index e = 0; e < count; ++e) {
      reach[e] = length(&rows_[e * size_ + known_], size_ - known_);
      if (weights_[e] > 0) used.push_back(reach[e]);
    }
    const auto median = used.begin() + std::ssize(used) / 2;
    std::ranges::nth_element(used, median);
    for (Index e = 0; e < count; ++e) {
      if (reach[e] > kMostReach * std::max(*median, 1.0)) weights_[e] = 0;
    }
  }

  /// Reorders an example, and centres and scales it by the present landmarks if they have a size.
  bool take(const double* example, double* row) const {
    bool sized = false;
    with_columns(m_, [&]<Index Room>(AtMost<Room>, auto m) {
      std::array<double, Room> mean{};
      for (const Index j : gaps_.present) {
        for (Index c = 0; c < m; ++c) mean[c] += example[j * m + c];
      }
      rescale(1 / static_cast<double>(gaps_.present.size()), m, mean.data());
      double* out = row;
      for (const std::vector<Index>* part : {&gaps_.present, &gaps_.missing}) {
        for (const Index j : *part) {
          for (Index c = 0; c < m; ++c) *out++ = example[j * m + c] - mean[c];
        }
      }
      const double squared = inner(row, row, known_);
      sized = squared > kSameShape;
      if (sized) rescale(1 / std::sqrt(squared), size_, row);
    });
    return sized;
  }

  /// Weighted ridge regression of all coordinates on the present ones. In rows_, those are
  /// differences from the specimen, so the prediction is wanted at 0.
  void regress() {
    const Index count = std::ssize(weights_);
    rescale(1 / std::reduce(weights_.begin(), weights_.end()), count, weights_.data());
    const std::vector<const double*> rows = row_starts(rows_.data(), count, size_);
    const simd::Routines& simd = simd::routines();
    std::ranges::fill(fitted_, 0);
    simd.add_rows(rows.data(), weights_.data(), count, size_, fitted_.data());
    for (Index e = 0; e < count; ++e) {
      const double root = std::sqrt(weights_[e]);
      double* row = &rows_[e * size_];
      for (Index j = 0; j < size_; ++j) row[j] = root * (row[j] - fitted_[j]);
    }
    const Index dimension = ShapeSpace{known_ / m_, m_}.dimension();
    ridge_weights({rows_.data(), count, known_, size_, dimension}, fitted_.data(), gram_,
                  weights_.data());
    simd.add_rows(rows.data(), weights_.data(), count, size_, fitted_.data());
    add_scaled(1, preshape_.data(), known_, fitted_.data());
  }

  const Model& model_;
  ShapesView shapes_;
  Runner& runner_;
  Index m_;
  Index size_;
  Index known_ = 0;  ///< The number of coordinates of the present landmarks.
  Gaps gaps_;
  std::vector<ExampleSearch::Match> matches_;
  std::vector<double> preshape_;
  std::vector<double> rows_;  ///< (neighbours, size_)
  std::vector<double> turns_;
  std::vector<double> weights_;
  std::vector<double> gram_;
  std::vector<double> fitted_;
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

}  // namespace kendall_ext
