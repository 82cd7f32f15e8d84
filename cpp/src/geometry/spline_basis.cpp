#include "geometry/spline_basis.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>

#include "geometry/preshape.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

constexpr double kFlat = 1e-7;  // An axis shorter than this, beside the longest, is rounding error.
constexpr double kSlack = 1e-8;  // Lets coincident landmarks part, which no exact spline can.
constexpr int kMostSweeps = 40;  // Jacobi's method needs about 6; this only bounds it.

/// ln x to rounding error for a normal x > 0, and finite at 0. Unlike std::log, it vectorises.
inline double plain_log(double x) {
  // x = 2^e·f with f from √½ to √2, and ln f = 2 artanh s for s = (f − 1)/(f + 1).
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto kLeast = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t biased = (bits + (kOne - kLeast)) >> 52U;
  const double e =
      std::bit_cast<double>(biased | std::bit_cast<std::uint64_t>(0x1p52)) - (0x1p52 + 1023);
  const auto f = std::bit_cast<double>(bits + kOne - (biased << 52U));
  const double s = (f - 1) / (f + 1);
  const double z = s * s;
  const double z2 = z * z;
  const double z4 = z2 * z2;
  const double low = (2 + 2.0 / 3 * z) + z2 * (2.0 / 5 + 2.0 / 7 * z);
  const double middle = (2.0 / 9 + 2.0 / 11 * z) + z2 * (2.0 / 13 + 2.0 / 15 * z);
  const double high = 2.0 / 17 + 2.0 / 19 * z;
  return e * std::numbers::ln2 + s * (low + z4 * (middle + z4 * high));
}

}  // namespace

void check_points(MatrixView points, std::string_view name) {
  if (points.transposed) fail(name, " must not be a transposed view.");
  if (points.columns < 1 || points.columns > kMaxDim) {
    fail(name, " must have from 1 to ", kMaxDim, " dimensions, got ", points.columns, ".");
  }
  if (points.rows < 0 || (points.rows > 0 && points.data == nullptr)) fail(name, " has no data.");
  for (Index i = 0; i < points.rows * points.columns; ++i) {
    if (!std::isfinite(points.data[i])) {
      fail(name, " has NaN or infinity in row ", i / points.columns, ".");
    }
  }
}

SplineBasis::SplineBasis(MatrixView source, std::string_view name)
    : k_(source.rows), m_(source.columns), name_(name) {
  check_points(source, name);
  if (k_ < 2) fail(name, " needs at least 2 landmarks, got ", k_, ".");
  std::vector<double> centred(k_ * m_);
  try {
    const Size size = Normalizer({source.data, 1, k_, m_}, name, false)(0, centred.data());
    radius_ = Size{size.mantissa / std::sqrt(static_cast<double>(k_)), size.exponent}.value();
  } catch (const SpecimenError& error) {
    fail(name, " ", error.reason());
  }
  if (!std::isnormal(radius_)) fail(name, " has a size beyond the range of float64.");
  centre_ = centroid(source.data, k_, m_);
  find_axes(centred);
  knots_.resize(m_ * k_);
  for (Index j = 0; j < k_; ++j) to_local(source.data + j * m_, k_, &knots_[j]);
  affine_.assign(k_, 1.0);
  affine_.insert(affine_.end(), knots_.begin(), knots_.begin() + rank_ * k_);
  for (Index a = 0; a <= rank_; ++a) {
    double* row = &affine_[a * k_];
    for (Index b = 0; b < a; ++b) remove_along(&affine_[b * k_], k_, row);
    rescale(1 / length(row, k_), k_, row);
  }
}

/// One-sided Jacobi rotations, which resolve far shorter axes than the covariance matrix would.
void SplineBasis::find_axes(std::vector<double>& centred) {
  const auto product = [&](Index p, Index q) {
    double sum = 0;
    for (Index i = 0; i < k_ * m_; i += m_) sum += centred[i + p] * centred[i + q];
    return sum;
  };
  Square axes;
  set_identity(m_, axes.data());
  bool turned = true;
  for (int sweep = 0; turned && sweep < kMostSweeps; ++sweep) {
    turned = false;
    for (Index p = 0; p < m_; ++p) {
      for (Index q = p + 1; q < m_; ++q) {
        const double pp = product(p, p);
        const double qq = product(q, q);
        const double pq = product(p, q);
        if (std::abs(pq) <= 1e-14 * std::sqrt(pp * qq)) continue;
        const double angle = 0.5 * std::atan(2 * pq / (qq - pp));
        turn_columns(std::cos(angle), std::sin(angle), p, q, k_, m_, centred.data());
        turn_columns(std::cos(angle), std::sin(angle), p, q, m_, m_, axes.data());
        turned = true;
      }
    }
  }
  std::vector<std::pair<double, Index>> lengths(m_);
  for (Index c = 0; c < m_; ++c) lengths[c] = {std::sqrt(product(c, c)), c};
  std::ranges::sort(lengths, std::greater());
  for (Index c = 0; c < m_; ++c) {
    if (lengths[c].first > kFlat * lengths[0].first) ++rank_;
    for (Index r = 0; r < m_; ++r) axes_[r * m_ + c] = axes[r * m_ + lengths[c].second];
  }
}

void SplineBasis::to_local(const double* point, Index step, double* out) const {
  for (Index c = 0; c < m_; ++c) {
    double sum = 0;
    for (Index r = 0; r < m_; ++r) sum += (point[r] - centre_[r]) * axes_[r * m_ + c];
    out[c * step] = sum / radius_;
  }
}

void SplineBasis::squared_distances(Index j, const double* points, Index step, Index count,
                                    double* out) const {
  const auto add = [&]<Index Rank>(AtMost<Rank>, Index first) {
    std::array<double, Rank> knot;
    for (Index c = 0; c < Rank; ++c) knot[c] = knots_[(first + c) * k_ + j];
    for (Index i = 0; i < count; ++i) {
      double sum = first > 0 ? out[i] : 0;
      for (Index c = 0; c < Rank; ++c) {
        const double difference = points[(first + c) * step + i] - knot[c];
        sum += difference * difference;
      }
      out[i] = sum;
    }
  };
  if (rank_ == 2) return add(AtMost<2>{}, 0);
  if (rank_ == 3) return add(AtMost<3>{}, 0);
  for (Index c = 0; c < rank_; ++c) add(AtMost<1>{}, c);
}

// The kernels solve the biharmonic equation. Past three dimensions that solution is infinite at 0,
// so −r, which still gives a unique interpolant, stays in use.
void SplineBasis::kernel(Index j, const double* points, Index step, Index count,
                         double* out) const {
  if (rank_ == 3) {  // In one loop, the distances cost nothing beside the square roots.
    const std::array<double, 3> knot = {knots_[j], knots_[k_ + j], knots_[2 * k_ + j]};
    for (Index i = 0; i < count; ++i) {
      const double x = points[i] - knot[0];
      const double y = points[step + i] - knot[1];
      const double z = points[2 * step + i] - knot[2];
      out[i] = -std::sqrt(x * x + y * y + z * z);
    }
    return;
  }
  squared_distances(j, points, step, count, out);
  if (rank_ == 1) {
    for (Index i = 0; i < count; ++i) out[i] *= std::sqrt(out[i]);
  } else if (rank_ == 2) {
    for (Index i = 0; i < count; ++i) out[i] *= 0.5 * plain_log(out[i]);
  } else {
    for (Index i = 0; i < count; ++i) out[i] = -std::sqrt(out[i]);
  }
}

Index SplineBasis::first_twin(Index j) const {
  std::vector<double> squares(j + 1);
  squared_distances(j, knots_.data(), k_, j + 1, squares.data());
  const auto coincides = [](double square) { return square < kCoincident * kCoincident; };
  return std::ranges::find_if(squares, coincides) - squares.begin();
}

void SplineBasis::remove_affine(double* values) const {
  for (Index a = 0; a <= rank_; ++a) remove_along(&affine_[a * k_], k_, values);
}

/// The kernel matrix K is positive definite apart from the affine functions. So with P = I − QQᵀ,
/// this factors PKP + QQᵀ, whose inverse is B + QQᵀ.
Cholesky SplineBasis::factor(Runner& runner) const {
  const auto k = static_cast<double>(k_);
  const Index q = rank_ + 1;
  require_memory(8 * k * k, joined("A spline on ", k_, " landmarks"));
  Buffer matrix(k_ * k_);
  std::vector<double> half(q * k_);  // Becomes H, for which PKP + QQᵀ = K − QH − (QH)ᵀ.
  runner.parallel_ranges(k_, 40 * k, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      double* row = &matrix[j * k_];
      squared_distances(j, knots_.data(), k_, k_, row);
      const auto twins =
          std::count_if(row, row + k_, [](double x) { return x < kCoincident * kCoincident; });
      kernel(j, knots_.data(), k_, k_, row);
      if (twins > 1) row[j] += kSlack;
      for (Index a = 0; a < q; ++a) half[a * k_ + j] = inner(row, &affine_[a * k_], k_);
    }
  });
  for (Index a = 0; a < q; ++a) {
    for (Index b = 0; b < q; ++b) {
      const double part = inner(&half[a * k_], &affine_[b * k_], k_) + (a == b ? 1 : 0);
      add_scaled(-part / 2, &affine_[b * k_], k_, &half[a * k_]);
    }
  }
  runner.parallel_ranges(k_, 4 * k * static_cast<double>(q), [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      for (Index at = j; at < q * k_; at += k_) {
        add_scaled(-affine_[at], &half[at], k_ - j, &matrix[j * k_ + j]);
        add_scaled(-half[at], &affine_[at], k_ - j, &matrix[j * k_ + j]);
      }
    }
  });
  std::optional<Cholesky> result = Cholesky::of(std::move(matrix), k_, runner);
  if (!result) fail("The landmarks of ", name_, " are too crowded to fix a thin-plate spline.");
  return std::move(*result);
}

std::vector<double> SplineBasis::coefficients(const double* values, Index count,
                                              Runner& runner) const {
  const Cholesky system = factor(runner);
  const Index width = k_ + 1 + rank_;
  std::vector<double> result(count * width);
  for (Index c = 0; c < count; ++c) {
    double* weights = &result[c * width];
    std::copy_n(values + c * k_, k_, weights);
    remove_affine(weights);
  }
  system.solve(result.data(), count, width);
  for (Index c = 0; c < count; ++c) remove_affine(&result[c * width]);
  // What the kernels leave over is affine, and the local coordinates are orthogonal.
  std::vector<double> rest(values, values + count * k_);
  std::vector<double> row(k_);
  for (Index j = 0; j < k_; ++j) {
    kernel(j, knots_.data(), k_, k_, row.data());
    for (Index c = 0; c < count; ++c) rest[c * k_ + j] -= inner(row.data(), &result[c * width], k_);
    runner.checkpoint();
  }
  for (Index c = 0; c < count; ++c) {
    double* left = &rest[c * k_];
    double* terms = &result[c * width + k_];
    for (Index a = rank_; a > 0; --a) {
      const double* axis = &knots_[(a - 1) * k_];
      terms[a] = inner(left, &affine_[a * k_], k_) / inner(axis, &affine_[a * k_], k_);
      add_scaled(-terms[a], axis, k_, left);
    }
    terms[0] = std::accumulate(left, left + k_, 0.0) / static_cast<double>(k_);
  }
  return result;
}

Buffer SplineBasis::bending_matrix(Runner& runner) const {
  const auto k = static_cast<double>(k_);
  require_memory(16 * k * k, joined("A spline on ", k_, " landmarks"));
  Buffer matrix = factor(runner).inverse(runner);
  runner.parallel_ranges(k_, 8 * k, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      for (Index a = 0; a <= rank_; ++a) {
        add_scaled(-affine_[a * k_ + j], &affine_[a * k_], k_, &matrix[j * k_]);
      }
    }
  });
  return matrix;
}

}  // namespace kendall_ext
