#include "svm/single_kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "linalg/small_products.hpp"

namespace kendall_ext {
namespace {

constexpr double kRoundoff = 0x1p-24;

/// Shapes that the basis is fitted to. A worse basis only makes the error bounds larger.
constexpr Index kSampled = 64;

/// Above this mean error bound, confirming a solution would cost what single precision saves.
constexpr double kLargestMeanError = 5e-5;

/// Above this gamma, the rounding of the double-precision records would add to the error.
constexpr double kLargestGamma = 1e7;

/// Smaller numbers are stored as 0, since their products would be subnormal, and slow.
constexpr double kNegligible = 1e-13;

constexpr Index kMostFeatures = 8;
using Features = std::array<double, kMostFeatures>;

/// Householder reflections that take the columns of a (depth, m) matrix into the first m axes.
class Reflections {
 public:
  Reflections(std::vector<double> matrix, Index depth, Index m)
      : depth_(depth), m_(m), normals_(m * depth) {
    for (Index c = 0; c < m; ++c) {
      double* normal = &normals_[c * depth];
      for (Index i = c; i < depth; ++i) normal[i] = matrix[i * m + c];
      normal[c] += std::copysign(length(normal, depth), normal[c]);
      const double norm = length(normal, depth);
      rescale(norm > 1e-100 ? 1 / norm : 0, depth, normal);
      reflect(c, matrix.data());
    }
  }

  void apply(double* z) const {
    for (Index c = 0; c < m_; ++c) reflect(c, z);
  }

  /// The orthonormal (depth, m) matrix that they take to the first m axes.
  [[nodiscard]] std::vector<double> basis() const {
    std::vector<double> axes(depth_ * m_);
    set_identity(m_, axes.data());
    for (Index c = m_ - 1; c >= 0; --c) reflect(c, axes.data());
    return axes;
  }

 private:
  void reflect(Index c, double* z) const {
    if (m_ == 2) return reflect<2>(&normals_[c * depth_], z);
    reflect<3>(&normals_[c * depth_], z);
  }

  template <Index M>
  void reflect(const double* normal, double* z) const {
    std::array<double, M> along{};
    for (Index i = 0; i < depth_; ++i) add_scaled(normal[i], z + i * M, M, along.data());
    for (Index i = 0; i < depth_; ++i) add_scaled(-2 * normal[i], along.data(), M, z + i * M);
  }

  Index depth_;
  Index m_;
  std::vector<double> normals_;
};

/// The leading m eigenvectors of Σ ZZᵀ over a sample, by a few steps of subspace iteration.
Reflections typical_span(const Records& shapes, std::span<const Index> ids) {
  const Index depth = shapes.depth();
  const Index m = shapes.m();
  Reflections span({shapes[ids[0]], shapes[ids[0]] + depth * m}, depth, m);
  for (int step = 0; step < 3; ++step) {
    const std::vector<double> basis = span.basis();
    std::vector<double> image(depth * m);
    for (Index s = 0; s < kSampled; ++s) {
      const double* z = shapes[ids[s * std::ssize(ids) / kSampled]];
      Square along;
      cross_product(z, basis.data(), depth, m, along.data());
      add_times_square(z, along.data(), depth, m, image.data());
    }
    span = Reflections(std::move(image), depth, m);
  }
  return span;
}

/// Turns a preshape so that its first m rows are lower triangular.
void turn_to_lower(double* z, Index depth, Index m) {
  for (Index p = 0; p < m; ++p) {
    for (Index q = p + 1; q < m; ++q) {
      const double x = z[p * m + p];
      const double y = z[p * m + q];
      if (const double norm = std::sqrt(x * x + y * y); norm > 1e-100) {
        turn_columns(x / norm, -y / norm, p, q, depth, m, z);
      }
      z[p * m + q] = 0;
    }
  }
}

/// φ of a triangular S, with ½‖SᵀS′‖² + det SᵀS′ = φ·φ′.
Features invariants_of(const double* s, Index m, bool allow_reflection) {
  Features features{};
  Index count = 0;
  double det = allow_reflection ? 0 : 1;
  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j <= i; ++j) {
      features[count++] = inner(s + i * m, s + j * m, m) * (i == j ? std::sqrt(0.5) : 1);
    }
    det *= s[i * m + i];
  }
  features[count] = det;
  return features;
}

float rounded(double value) {
  return std::abs(value) < kNegligible ? 0 : static_cast<float>(value);
}

}  // namespace

std::optional<SingleKernel> SingleKernel::of(const Records& shapes, std::span<const Index> ids,
                                             const Formula& formula, Runner& runner) {
  if (formula.measure != simd::Measure::gaussian || formula.gamma > kLargestGamma ||
      formula.equivalence.orientation_weight != 0 || shapes.m() < 2 || shapes.m() > 3 ||
      shapes.depth() < shapes.m()) {
    return std::nullopt;
  }
  SingleKernel kernel(shapes, ids, formula, runner);
  const double mean = std::accumulate(kernel.errors_.begin(), kernel.errors_.end(), 0.0) /
                      static_cast<double>(ids.size());
  if (!(mean <= kLargestMeanError)) return std::nullopt;
  kernel.precision_ = kRoundoff + mean / 10;
  return kernel;
}

SingleKernel::SingleKernel(const Records& shapes, std::span<const Index> ids,
                           const Formula& formula, Runner& runner)
    : depth_(shapes.depth() - shapes.m()),
      m_(shapes.m()),
      rate_(formula.gamma * std::numbers::log2e),
      allow_reflection_(formula.equivalence.allow_reflection),
      records_(ceil_div(std::ssize(ids) * record_size(), 2)),
      errors_(ids.size()) {
  const Index size = shapes.depth() * m_;
  const Index n_features = m_ * (m_ + 1) / 2 + 2;
  const Reflections span = typical_span(shapes, ids);
  // Writes the preshape as S above E, and returns its φ, which ends with the weighted log size.
  const auto split = [&](Index id, double* z) {
    std::copy_n(shapes[id], size, z);
    span.apply(z);
    turn_to_lower(z, shapes.depth(), m_);
    Features features = invariants_of(z, m_, allow_reflection_);
    features[n_features - 1] = std::sqrt(formula.equivalence.size_weight) * shapes[id][size + 1];
    return features;
  };
  Features centre{};
  std::vector<double> sampled(size);
  for (Index s = 0; s < kSampled; ++s) {
    const Features features = split(ids[s * std::ssize(ids) / kSampled], sampled.data());
    add_scaled(1.0 / kSampled, features.data(), n_features, centre.data());
  }

  // The terms of the exponent are at most about gamma·(‖E‖² + ‖φ‖²) for each of the two shapes.
  // They pass through a fixed number of roundings and a sum, whose error grows as the root of its
  // length. The power of two adds its own.
  const double roundings = 16 + 2 * std::sqrt(static_cast<double>(depth_));
  const auto write = [&](Index begin, Index end) {
    std::vector<double> z(size);
    for (Index i = begin; i < end; ++i) {
      Features features = split(ids[i], z.data());
      const double own =
          shapes.squared_norm(ids[i]) - inner(features.data(), features.data(), n_features - 1);
      add_scaled(-1, centre.data(), n_features, features.data());
      const double spread = inner(features.data(), features.data(), n_features);
      const double* rest = z.data() + m_ * m_;
      const double magnitude = formula.gamma * (inner(rest, rest, depth_ * m_) + spread);
      errors_[i] = kRoundoff * (2 + 1.5 * roundings * magnitude);
      if (errors_[i] > kLargestMeanError * static_cast<double>(ids.size())) continue;  // Refused.

      float* out = reinterpret_cast<float*>(records_.data()) + i * record_size();
      out = std::transform(rest, rest + depth_ * m_, out, rounded);
      for (Index r = 0; r < m_; ++r)
        out = std::transform(&z[r * m_], &z[r * m_] + r + 1, out, rounded);
      for (Index f = 0; f < n_features; ++f) *out++ = rounded(std::sqrt(2 * rate_) * features[f]);
      *out = rounded(-rate_ * (spread + own));
    }
  };
  runner.parallel_ranges(std::ssize(ids), static_cast<double>(40 * size + 500), write);
}

SinglePanels::SinglePanels(const SingleKernel& kernel, std::span<const Index> ids, Runner& runner)
    : kernel_(kernel),
      data_(round_up(std::ssize(ids), 2 * simd::kMaxLanes) * kernel.record_size() / 2) {
  const Index lanes = 2 * simd::routines().lanes;
  const Index size = kernel.record_size();
  const Index n = std::ssize(ids);
  const auto pack = [&](Index begin, Index end) {
    for (Index panel = begin; panel < end; ++panel) {
      float* out = reinterpret_cast<float*>(data_.data()) + panel * lanes * size;
      for (Index lane = 0; lane < lanes; ++lane) {
        const float* record = kernel.record(ids[std::min(panel * lanes + lane, n - 1)]);
        for (Index i = 0; i < size; ++i) out[i * lanes + lane] = record[i];
      }
    }
  };
  runner.parallel_ranges(ceil_div(n, lanes), static_cast<double>(10 * lanes * size), pack);
}

void SinglePanels::tile(std::span<const Index> rows, Index begin, Index end,
                        float* const* out) const {
  std::array<const float*, kTileRows> records{};
  std::ranges::transform(rows, records.begin(), [&](Index i) { return kernel_.record(i); });
  const auto rate = static_cast<float>(kernel_.rate_);
  simd::solver_routines().single_tile(
      {kernel_.depth_, kernel_.m_, rate, kernel_.allow_reflection_ ? 0 : 2 * rate, records.data(),
       std::ssize(rows),
       reinterpret_cast<const float*>(data_.data()) + begin * kernel_.record_size(), end - begin,
       out});
}

}  // namespace kendall_ext
