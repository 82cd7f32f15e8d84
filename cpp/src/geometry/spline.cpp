#include "kendall_ext/spline.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/spline_basis.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

// The kernels of this many landmarks at this many points stay in the first-level cache.
constexpr Index kLandmarksPerTile = 16;
constexpr Index kPointsPerTile = 128;

// How far a point may lie from a flat source's plane, in radii: the rounding of six digits.
constexpr double kOffPlane = 1e-5;

/// Gives landmarks that coincide in the source the mean of their (m, k) values.
/// @param tolerance how far apart those values may be.
void merge_twins(const SplineBasis& basis, double tolerance, Index m, double* values) {
  const Index k = basis.k();
  std::vector<Index> first(k);
  std::vector<double> members(k);
  for (Index j = 0; j < k; ++j) {
    first[j] = j;
    first[j] = first[basis.first_twin(j)];
    members[first[j]] += 1;
    for (double* row = values; row < values + m * k; row += k) {
      if (std::abs(row[j] - row[first[j]]) > tolerance) {
        fail("Landmarks ", Landmark{first[j]}, " and ", Landmark{j},
             " coincide in source but not in target, so no ", "spline takes one to the other.");
      }
      row[first[j]] += (row[j] - row[first[j]]) / members[first[j]];
    }
  }
  for (double* row = values; row < values + m * k; row += k) {
    for (Index j = 0; j < k; ++j) row[j] = row[first[j]];
  }
}

}  // namespace

struct ThinPlateSpline::State {
  SplineBasis basis;
  Index m;
  std::array<double, kMaxDim> centre{};   // Of the target.
  double unit = 0;                        // The target's extent, in which the coefficients are.
  std::vector<double> coefficients = {};  // (m, k + 1 + rank)
  double energy = 0;

  void warp_tile(const double* points, Index first, Index count, double* out) const;
};

ThinPlateSpline::ThinPlateSpline(MatrixView source, MatrixView target, const SplineOptions& options,
                                 const Execution& execution) {
  State state{SplineBasis(source, "source"), source.columns};
  const Index k = source.rows;
  const Index m = source.columns;
  if (target.rows != k || target.columns != m) {
    fail("target has ", target.rows, " landmarks in ", target.columns,
         " dimensions, but source has ", k, " in ", m, ".");
  }
  check_points(target, "target");
  Runner runner(execution);
  state.centre = centroid(target.data, k, m);
  std::vector<double> values(m * k);
  for (Index i = 0; i < k * m; ++i) {
    values[i % m * k + i / m] = target.data[i] - state.centre[i % m];
    state.unit = std::max(state.unit, std::abs(values[i % m * k + i / m]));
  }
  if (!std::isfinite(state.unit)) fail("target has a size beyond the range of float64.");
  for (double& value : values) value = state.unit > 0 ? value / state.unit : 0;
  // The map may stretch what little lies between twins.
  const double apart = options.merge_coincident ? HUGE_VAL : 10 * SplineBasis::kCoincident;
  merge_twins(state.basis, apart, m, values.data());
  state.coefficients = state.basis.coefficients(values.data(), m, runner);

  const Index rank = state.basis.rank();
  double energy = 0;
  for (Index c = 0; c < m; ++c) {
    energy += inner(&state.coefficients[c * (k + 1 + rank)], &values[c * k], k);
  }
  // The kernel grows with the power 3, 2 or 1 of the source's size.
  const double radius = state.basis.radius();
  const double ratio = state.unit / radius;
  state.energy = std::max(energy, 0.0) * ratio * ratio;
  if (rank == 1) state.energy /= radius;
  if (rank > 2) state.energy *= radius;
  state_ = std::make_shared<const State>(std::move(state));
}

void ThinPlateSpline::State::warp_tile(const double* points, Index first, Index count,
                                       double* out) const {
  const Index k = basis.k();
  const Index rank = basis.rank();
  std::array<double, kMaxDim * kPointsPerTile> local;
  std::array<double, kMaxDim * kPointsPerTile> sums;
  std::array<double, kLandmarksPerTile * kPointsPerTile> kernels;
  std::array<const double*, kLandmarksPerTile> rows;
  for (Index i = 0; i < count; ++i) {
    basis.to_local(points + (first + i) * m, kPointsPerTile, &local[i]);
    for (Index c = rank; c < m; ++c) {
      if (std::abs(local[c * kPointsPerTile + i]) > kOffPlane) {
        fail("source spans only ", rank, " of ", m, " dimensions, and row ", first + i,
             " of points lies outside them, where it fixes no spline.");
      }
    }
  }
  const auto terms = [&](Index c) { return &coefficients[c * (k + 1 + rank)]; };
  for (Index c = 0; c < m; ++c) {
    double* sum = &sums[c * kPointsPerTile];
    std::fill_n(sum, count, terms(c)[k]);
    for (Index a = 0; a < rank; ++a) {
      add_scaled(terms(c)[k + 1 + a], &local[a * kPointsPerTile], count, sum);
    }
  }
  for (Index top = 0; top < k; top += kLandmarksPerTile) {
    const Index height = std::min(kLandmarksPerTile, k - top);
    for (Index r = 0; r < height; ++r) {
      basis.kernel(top + r, local.data(), kPointsPerTile, count, &kernels[r * kPointsPerTile]);
      rows[r] = &kernels[r * kPointsPerTile];
    }
    for (Index c = 0; c < m; ++c) {
      simd::routines().add_rows(rows.data(), terms(c) + top, height, count,
                                &sums[c * kPointsPerTile]);
    }
  }
  for (Index i = 0; i < count; ++i) {
    for (Index c = 0; c < m; ++c) {
      const double value = centre[c] + unit * sums[c * kPointsPerTile + i];
      if (!std::isfinite(value)) fail("Row ", first + i, " of points is too far from source.");
      out[(first + i) * m + c] = value;
    }
  }
}

void ThinPlateSpline::transform(MatrixView points, std::span<double> out,
                                const Execution& execution) const {
  if (points.columns != state_->m) {
    fail("points has ", points.columns, " dimensions, but source has ", state_->m, ".");
  }
  check_points(points, "points");
  check_size(out.size(), points.rows * points.columns, "out");
  Runner runner(execution);
  const Index tiles = ceil_div(points.rows, kPointsPerTile);
  const auto flops = static_cast<double>(30 * kPointsPerTile * state_->basis.k());
  runner.parallel_for(tiles, flops, [&](Index tile, int) {
    const Index first = tile * kPointsPerTile;
    state_->warp_tile(points.data, first, std::min(kPointsPerTile, points.rows - first),
                      out.data());
    runner.advance(1 / static_cast<double>(tiles));
  });
}

double ThinPlateSpline::bending_energy() const { return state_->energy; }

Index ThinPlateSpline::rank() const { return state_->basis.rank(); }

BendingMatrix bending_matrix(MatrixView source, const Execution& execution) {
  Runner runner(execution);
  const SplineBasis basis(source, "source");
  const Buffer matrix = basis.bending_matrix(runner);
  return {{matrix.data(), matrix.data() + source.rows * source.rows}, basis.rank()};
}

}  // namespace kendall_ext
