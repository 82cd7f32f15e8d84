#include "morphometrics/sliding_energy.hpp"

#include <algorithm>

#include "geometry/spline_basis.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

// Stiffnesses are in units of 1/k. In them, the softest bend of a circle has 6, and of a sphere 26.

/// The weight of the Procrustes distance beside the bending energy. It only decides slides that
/// bend next to nothing, such as that of all points around an ellipse.
constexpr double kTieBreak = 0.05;

/// Added to the preconditioner of a surface. Affine moves cost no energy, but few of them stay on
/// the surface, so it treats them like soft bends.
constexpr double kAffineStiffness = 4;

/// The damping, relative to the weight of the Procrustes distance.
constexpr double kDamping = 1e-3;

constexpr Index kMostSimilarities = 7;

/// Room for the rows and the results of a product, one after the other.
double* room(Buffer& scratch, Index size) {
  if (scratch.size() < 2 * size) scratch = Buffer(2 * size);
  return scratch.data();
}

}  // namespace

SlidingEnergy::SlidingEnergy(const SlidingLayout& layout, const SlidingOptions& options,
                             std::vector<double> mean, Runner& runner)
    : layout_(layout), space_{layout.k, layout.m, equivalence_of(options)}, mean_(std::move(mean)) {
  find_similarities();
  if (options.criterion == SlidingCriterion::procrustes) return;
  const auto k = static_cast<double>(layout.k);
  require_memory(24 * k * k, joined("Sliding ", layout.k, " landmarks by bending energy"));
  weight_ = kTieBreak / k;
  Buffer matrix =
      SplineBasis({mean_.data(), layout.k, layout.m}, "the mean shape").bending_matrix(runner);
  bending_ = PanelMatrix(matrix.data(), layout.k);
  matrix = slider_stiffness(matrix);
  const Index count = std::ssize(layout.sliders);
  std::optional<Cholesky> factor = Cholesky::of(std::move(matrix), count, runner);
  if (!factor) fail("The landmarks of the mean shape are too crowded to slide by bending energy.");
  matrix = std::move(*factor).inverse(runner);
  compliance_ = PanelMatrix(matrix.data(), count);
}

void SlidingEnergy::find_similarities() {
  const Index m = layout_.m;
  const Index size = space_.size();
  const auto add = [&](std::vector<double> field) {
    for (Index at = 0; at < std::ssize(similarities_); at += size) {
      remove_along(&similarities_[at], size, field.data());
    }
    const double left = length(field.data(), size);
    if (left < 1e-8) return;  // A collinear mean does not turn about its own line.
    rescale(1 / left, size, field.data());
    similarities_.insert(similarities_.end(), field.begin(), field.end());
  };
  add(mean_);
  for (Index p = 0; p < m; ++p) {
    std::vector<double> shift(size);
    for (Index at = p; at < size; at += m) shift[at] = 1;
    add(shift);
    for (Index q = 0; q < p; ++q) {
      std::vector<double> turn(size);
      for (Index at = 0; at < size; at += m) {
        turn[at + p] = mean_[at + q];
        turn[at + q] = -mean_[at + p];
      }
      add(turn);
    }
  }
}

/// With curves alone, the stiffness of slides along the mean's tangents, which is nearly that of
/// each specimen. A surface would double its side, so then it is B's block for the sliders.
Buffer SlidingEnergy::slider_stiffness(const Buffer& bending) const {
  const std::vector<Index>& sliders = layout_.sliders;
  const Index count = std::ssize(sliders);
  const Index m = layout_.m;
  const bool along_curves = layout_.surface.empty();
  std::vector<Point3> tangents;
  for (const Chain& chain : layout_.chains) {
    const auto at = [&](Index i) { return Point3::load(&mean_[chain.landmarks[i] * m], m); };
    for (Index i = 1; i <= chain.n_sliders(); ++i) tangents.push_back(unit(at(i + 1) - at(i - 1)));
  }
  Buffer result(count * count);
  for (Index a = 0; a < count; ++a) {
    for (Index b = a; b < count; ++b) {
      const double cosine = along_curves ? dot(tangents[a], tangents[b]) : 1;
      result[a * count + b] = cosine * bending[sliders[a] * layout_.k + sliders[b]];
    }
    result[a * count + a] +=
        along_curves ? weight_ : kAffineStiffness / static_cast<double>(layout_.k);
  }
  return result;
}

double SlidingEnergy::damping() const { return kDamping * weight_; }

double SlidingEnergy::flops() const {
  return static_cast<double>(space_.size() * (2 * bending_.size() + 100));
}

void SlidingEnergy::apply(std::span<const Operand> batch, Buffer& scratch, Runner& runner) const {
  const Index k = layout_.k;
  const Index m = layout_.m;
  const Index size = space_.size();
  const Index count = std::ssize(similarities_) / size;
  std::array<const double*, kMostSimilarities> fields{};
  std::array<double, kMostSimilarities> parts{};
  for (const Operand& operand : batch) {
    for (Index a = 0; a < count; ++a) {
      fields[a] = &similarities_[a * size];
      parts[a] = -weight_ * inner(fields[a], operand.in, size);
    }
    std::transform(operand.in, operand.in + size, operand.out,
                   [weight = weight_](double value) { return weight * value; });
    simd::routines().add_rows(fields.data(), parts.data(), count, size, operand.out);
  }
  if (!bends()) return;
  const Index stride = bending_.stride();
  const Index n_rows = std::ssize(batch) * m;
  double* rows = room(scratch, n_rows * stride);
  double* products = rows + n_rows * stride;
  for (Index r = 0; r < n_rows; ++r) {
    const double* in = batch[r / m].in + r % m;
    for (Index j = 0; j < k; ++j) rows[r * stride + j] = in[j * m];
  }
  bending_.multiply(rows, n_rows, products, runner);
  for (Index r = 0; r < n_rows; ++r) {
    double* out = batch[r / m].out + r % m;
    for (Index j = 0; j < k; ++j) out[j * m] += products[r * stride + j];
  }
}

void SlidingEnergy::precondition(std::span<const Operand> batch, Buffer& scratch,
                                 Runner& runner) const {
  if (!bends()) {
    for (const Operand& operand : batch) std::copy_n(operand.in, space_.size(), operand.out);
    return;
  }
  const std::vector<Index>& sliders = layout_.sliders;
  const Index count = std::ssize(sliders);
  const Index m = layout_.m;
  const bool along_curves = layout_.surface.empty();
  const Index each = along_curves ? 1 : m;
  const Index stride = compliance_.stride();
  const Index n_rows = std::ssize(batch) * each;
  double* rows = room(scratch, n_rows * stride);
  double* products = rows + n_rows * stride;
  for (Index r = 0; r < n_rows; ++r) {
    const Operand operand = batch[r / each];
    const double* in = operand.in + r % each;
    for (Index s = 0; s < count; ++s) {
      const double* force = in + sliders[s] * m;
      rows[r * stride + s] =
          along_curves ? dot(Point3::load(force, m), operand.directions[s]) : *force;
    }
  }
  compliance_.multiply(rows, n_rows, products, runner);
  for (Index r = 0; r < n_rows; ++r) {
    const Operand operand = batch[r / each];
    double* out = operand.out + r % each;
    for (Index s = 0; s < count; ++s) {
      if (along_curves) {
        (products[r * stride + s] * operand.directions[s]).store(out + sliders[s] * m, m);
      } else {
        out[sliders[s] * m] = products[r * stride + s];
      }
    }
  }
}

}  // namespace kendall_ext
