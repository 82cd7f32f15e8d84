#include <algorithm>

#include "geometry/surface.hpp"

namespace kendall_ext {
namespace {

constexpr Index kNeighbours = 10;       // Twice the number of a patch's coefficients.
constexpr Index kFewestNeighbours = 8;  // A grid's first ring.
constexpr Index kMostNeighbours = 80;   // Enough for rows of samples 40 spacings apart.
constexpr Index kProbes = 64;           // Samples enough to tell noise from shape.
constexpr Index kBlended = 4;           // The corners of a grid's cell.

// A neighbour is hidden by another that lies within this share of its distance from the sample.
constexpr double kHidden = 0.35;

// Neighbours whose second variance is below this share of the first lie along one row or curve,
// so more are sought. Below the second share they fix no plane at all.
constexpr double kBroad = 0.08;
constexpr double kCollinear = 1e-10;

// Flattens a patch in the directions that its neighbours leave open, and barely touches the others.
constexpr double kRidge = 1e-3;

struct Nearby {
  double squared_distance;
  int sample;
};

/// Inserts into a list that is sorted by distance, and drops its last entry.
void insert(std::span<Nearby> list, Nearby entry) {
  if (entry.squared_distance >= list.back().squared_distance) return;
  Index at = std::ssize(list) - 1;
  for (; at > 0 && list[at - 1].squared_distance > entry.squared_distance; --at) {
    list[at] = list[at - 1];
  }
  list[at] = entry;
}

struct Plane {
  Point3 normal;
  double breadth;  ///< About the second variance over the first, if that is small.
};

/// The least-squares plane of a sample and its neighbours. The normal is the leading eigenvector of
/// the adjugate of their scatter matrix, and repeated squaring finds it.
Plane plane_of(std::span<const Point3> samples, int sample, std::span<const Nearby> nearby) {
  using Matrix = std::array<Point3, 3>;
  const auto trace = [](const Matrix& a) { return a[0].x + a[1].y + a[2].z; };
  Matrix scatter{};
  const auto add = [&](double weight, Point3 d) {
    scatter = {scatter[0] + weight * d.x * d, scatter[1] + weight * d.y * d,
               scatter[2] + weight * d.z * d};
  };
  Point3 sum;
  for (const Nearby& other : nearby) {
    add(1, samples[other.sample] - samples[sample]);
    sum += samples[other.sample] - samples[sample];
  }
  add(-1 / static_cast<double>(nearby.size() + 1), sum);
  Matrix a = {cross(scatter[1], scatter[2]), cross(scatter[2], scatter[0]),
              cross(scatter[0], scatter[1])};
  const double breadth = trace(a) / (trace(scatter) * trace(scatter));
  if (!(breadth > kCollinear)) return {{0, 0, 1}, 0};
  for (int squaring = 0; squaring < 6; ++squaring) {
    const double scale = 1 / (trace(a) * trace(a));
    const auto times = [&](Point3 row) {
      return scale * Point3{dot(row, a[0]), dot(row, a[1]), dot(row, a[2])};
    };
    a = {times(a[0]), times(a[1]), times(a[2])};
  }
  return {unit(*std::ranges::max_element(a, {}, squared)), breadth};
}

/// Solves positive definite equations, each with its right-hand side last.
template <std::size_t N>
std::array<double, N> solved(std::array<std::array<double, N + 1>, N> rows) {
  for (std::size_t p = 0; p < N; ++p) {
    for (std::size_t r = p + 1; r < N; ++r) {
      const double factor = rows[p][r] / rows[p][p];
      for (std::size_t c = r; c <= N; ++c) rows[r][c] -= factor * rows[p][c];
    }
  }
  std::array<double, N> x{};
  for (std::size_t r = N; r-- > 0;) {
    for (std::size_t c = r + 1; c < N; ++c) rows[r][N] -= rows[r][c] * x[c];
    x[r] = rows[r][N] / rows[r][r];
  }
  return x;
}

Point3 u_axis_of(Point3 normal) {
  return unit(cross(normal, std::abs(normal.x) < 0.5 ? Point3{1, 0, 0} : Point3{0, 1, 0}));
}

/// Fits the height of a sample's neighbours above it to the first N of (u, v, u², uv, v², 1).
template <std::size_t N>
std::array<double, N> fit_height(std::span<const Point3> samples, int sample,
                                 std::span<const Nearby> nearby, Point3 normal) {
  const Point3 u_axis = u_axis_of(normal);
  const Point3 v_axis = cross(normal, u_axis);
  const double radius = std::sqrt(nearby.back().squared_distance);
  std::array<std::array<double, N + 1>, N> rows{};
  for (const Nearby& other : nearby) {
    const Point3 d = (1 / radius) * (samples[other.sample] - samples[sample]);
    const double u = dot(d, u_axis);
    const double v = dot(d, v_axis);
    std::array<double, 7> terms = {u, v, u * u, u * v, v * v, 1};
    terms[N] = dot(d, normal);
    const double weight = 1 / (squared(d) + 0.1);  // Near ones count most, but none without bound.
    for (std::size_t r = 0; r < N; ++r) {
      for (std::size_t c = 0; c <= N; ++c) rows[r][c] += weight * terms[r] * terms[c];
    }
  }
  // Half the ridge on uv makes the fit independent of the choice of axes.
  for (std::size_t r = 0; r < 5; ++r) rows[r][r] += r == 3 ? kRidge / 2 : kRidge;
  std::array<double, N> height = solved<N>(rows);
  for (std::size_t r = 2; r < N; ++r) height[r] *= r < 5 ? 1 / radius : radius;
  return height;
}

BoxTree tree_of(std::span<const Point3> samples) {
  return {samples, [&](int item, BoxTree::Box& box) { box.include(samples[item]); }};
}

void find_nearby(const BoxTree& tree, std::span<const Point3> samples, int sample, Index count,
                 std::vector<Nearby>& nearby) {
  nearby.assign(count, {HUGE_VAL, 0});
  tree.search(samples[sample], nearby.back().squared_distance, [&](int other) {
    if (other != sample) insert(nearby, {squared(samples[other] - samples[sample]), other});
  });
}

/// Drops the neighbours that a nearer one hides, so that a dense curve or row counts for no more
/// than the sparser samples around it.
void thin_out(std::span<const Point3> samples, std::vector<Nearby>& nearby) {
  auto kept = nearby.begin();
  for (const Nearby& next : nearby) {
    const auto hides = [&](const Nearby& other) {
      return squared(samples[next.sample] - samples[other.sample]) <
             kHidden * kHidden * next.squared_distance;
    };
    if (std::none_of(nearby.begin(), kept, hides)) *kept++ = next;
  }
  nearby.erase(kept, nearby.end());
}

/// From a sample to the quadratic that its neighbours predict without it.
Point3 miss_of(std::span<const Point3> samples, int sample, std::span<const Nearby> nearby) {
  const Plane plane = plane_of(samples, sample, nearby);
  if (plane.breadth == 0) return {};
  return fit_height<6>(samples, sample, nearby, plane.normal)[5] * plane.normal;
}

}  // namespace

SampledSurface::SampledSurface(std::span<const Point3> samples)
    : samples_(samples.begin(), samples.end()), starts_{0} {
  const BoxTree tree = tree_of(samples);
  const Index most = std::min(kMostNeighbours, std::ssize(samples) - 1);
  patches_.reserve(samples.size());
  neighbours_.reserve(samples.size() * kNeighbours);
  std::vector<Nearby> nearby;
  for (int sample = 0; sample < std::ssize(samples); ++sample) {
    Plane plane{};
    for (Index count = kNeighbours;; count *= 2) {
      find_nearby(tree, samples, sample, std::min(count, most), nearby);
      thin_out(samples, nearby);
      Index used = std::min(kNeighbours, std::ssize(nearby));
      for (;; ++used) {
        plane = plane_of(samples, sample, std::span(nearby).first(used));
        if (plane.breadth > kBroad || used == std::ssize(nearby)) break;
      }
      nearby.resize(used);
      if ((plane.breadth > kBroad && used >= kFewestNeighbours) || count >= most) break;
    }
    for (const Nearby& other : nearby) neighbours_.push_back(other.sample);
    starts_.push_back(neighbours_.size());
    const double reach = std::sqrt(nearby.back().squared_distance) / 2;
    Patch patch{u_axis_of(plane.normal), plane.normal, {}, reach, plane.breadth > 0};
    if (patch.spans_plane) patch.height = fit_height<5>(samples, sample, nearby, plane.normal);
    patches_.push_back(patch);
  }
}

std::vector<Point3> denoised(std::span<const Point3> samples) {
  const Index most = std::min(kMostNeighbours, std::ssize(samples) / 4);
  if (most < 2 * kNeighbours) return {};
  const BoxTree tree = tree_of(samples);
  std::vector<Nearby> nearby;
  const auto miss = [&](Index sample, Index count) {
    find_nearby(tree, samples, static_cast<int>(sample), count, nearby);
    return miss_of(samples, static_cast<int>(sample), nearby);
  };
  const auto error = [&](Index count) {
    double sum = 0;
    const Index step = 1 + std::ssize(samples) / kProbes;
    for (Index i = 0; i < std::ssize(samples); i += step) sum += norm(miss(i, count));
    return sum;
  };
  Index best = kNeighbours;
  for (double least = error(best); 2 * best <= most; best *= 2) {
    const double wider = error(2 * best);
    if (!(wider < least)) break;
    least = wider;
  }
  if (best == kNeighbours) return {};
  std::vector<Point3> result(samples.begin(), samples.end());
  for (Index i = 0; i < std::ssize(samples); ++i) result[i] += miss(i, best);
  return result;
}

/// The distance of p from a patch, to first order.
SampledSurface::Offset SampledSurface::offset_from(int sample, Point3 p) const {
  const Patch& patch = patches_[sample];
  const auto& h = patch.height;
  const Point3 v_axis = cross(patch.normal, patch.u_axis);
  const Point3 d = p - samples_[sample];
  const double u = dot(d, patch.u_axis);
  const double v = dot(d, v_axis);
  const double above =
      dot(d, patch.normal) - u * (h[0] + h[2] * u + h[3] * v) - v * (h[1] + h[4] * v);
  const Point3 gradient = patch.normal - (h[0] + 2 * h[2] * u + h[3] * v) * patch.u_axis -
                          (h[1] + h[3] * u + 2 * h[4] * v) * v_axis;
  const double scale = 1 / norm(gradient);
  return {scale * above, scale * gradient};
}

SurfacePoint SampledSurface::project(Point3 p, int near) const {
  std::array<Nearby, kBlended + 1> nearby;
  const auto look_around = [&] {
    nearby.fill({HUGE_VAL, near});
    nearby[0].squared_distance = squared(p - samples_[near]);
    for (const int other : neighbours(near)) insert(nearby, {squared(p - samples_[other]), other});
  };
  for (look_around(); nearby[0].sample != near; look_around()) near = nearby[0].sample;
  const double reach = patches_[near].reach;
  if (nearby[0].squared_distance > reach * reach) {
    p = samples_[near] + reach * unit(p - samples_[near]);
    look_around();
  }
  // Shepard's weights (1/d − 1/R)² fall to zero at the first sample that is left out. They are
  // scaled by the nearest d², and that sample keeps some weight even if all are equally far.
  const double nearest = std::sqrt(nearby[0].squared_distance);
  const double edge = nearest > 0 ? nearest / std::sqrt(nearby.back().squared_distance) : 0;
  const Offset first = offset_from(nearby[0].sample, p);
  double total = (1 - edge) * (1 - edge) + 1e-30;
  Offset sum{total * first.height, total * first.normal};
  for (Index i = 1; i < kBlended && nearest > 0; ++i) {
    const double root = nearest / std::sqrt(nearby[i].squared_distance) - edge;
    const Offset other = offset_from(nearby[i].sample, p);
    const double signed_weight = std::copysign(root * root, dot(other.normal, first.normal));
    total += root * root;
    sum.height += signed_weight * other.height;
    sum.normal += signed_weight * other.normal;
  }
  // The surface is where the blended height is zero, so a point on it does not move again.
  const Point3 normal = unit(sum.normal);
  return {p - sum.height / total * normal, normal, nearby[0].sample};
}

}  // namespace kendall_ext
