#include <algorithm>

#include "geometry/surface.hpp"

namespace kendall_ext {
namespace {

// A vertex lies on a true edge if its normal is over 30° from that of a face with this share of the
// mesh's area. Between smaller faces such angles are a scan's roughness.
constexpr double kLargeFace = 1e-3;
constexpr double kCrease = 0.866;

using Corners = std::array<Point3, 3>;
using Weights = std::array<double, 3>;

Point3 combined(const Corners& corners, const Weights& weights) {
  return weights[0] * corners[0] + weights[1] * corners[1] + weights[2] * corners[2];
}

Corners corners_of(const MeshSurface::Triangle& triangle, const std::vector<Point3>& values) {
  return {values[triangle[0]], values[triangle[1]], values[triangle[2]]};
}

/// Twice the area, along the normal.
Point3 area_vector(const Corners& c) { return cross(c[1] - c[0], c[2] - c[0]); }

/// The barycentric coordinates of the point of a triangle that is nearest to p.
Weights nearest_on(const Corners& corners, Point3 p) {
  const Point3 area = area_vector(corners);
  Weights weights;
  for (int i = 0; i < 3; ++i) {
    weights[i] = dot(area, cross(corners[(i + 1) % 3] - p, corners[(i + 2) % 3] - p));
  }
  const double total = weights[0] + weights[1] + weights[2];
  if (total > 0 && std::ranges::min(weights) >= 0) {
    return {weights[0] / total, weights[1] / total, weights[2] / total};
  }
  double least = HUGE_VAL;
  for (int i = 0; i < 3; ++i) {
    const Point3 edge = corners[(i + 1) % 3] - corners[i];
    const double along = dot(p - corners[i], edge);
    const double t = along <= 0 ? 0 : std::min(1.0, along / squared(edge));
    const double distance = squared(corners[i] + t * edge - p);
    if (distance < least) {
      least = distance;
      weights = {};
      weights[i] = 1 - t;
      weights[(i + 1) % 3] = t;
    }
  }
  return weights;
}

}  // namespace

MeshSurface::MeshSurface(std::vector<Point3> vertices, std::vector<Triangle> triangles)
    : vertices_(std::move(vertices)), normals_(vertices_.size()), triangles_(std::move(triangles)) {
  std::vector<Point3> centres;
  centres.reserve(triangles_.size());
  for (const Triangle& triangle : triangles_) {
    const Corners corners = corners_of(triangle, vertices_);
    centres.push_back(combined(corners, {1.0 / 3, 1.0 / 3, 1.0 / 3}));
    const Point3 area = area_vector(corners);
    total_area_ += norm(area);
    for (const int vertex : triangle) normals_[vertex] += facing(area, normals_[vertex]);
  }
  for (Point3& normal : normals_) normal = unit(normal);
  tree_ = BoxTree(centres, [&](int item, BoxTree::Box& box) {
    for (const int vertex : triangles_[item]) box.include(vertices_[vertex]);
  });
}

SurfacePoint MeshSurface::project(Point3 p, int near) const {
  SurfacePoint result{p, {}, near};
  Weights best{};
  double limit = HUGE_VAL;
  const auto visit = [&](int item) {
    const Corners corners = corners_of(triangles_[item], vertices_);
    const Weights weights = nearest_on(corners, p);
    const Point3 position = combined(corners, weights);
    if (squared(position - p) < limit) {
      limit = squared(position - p);
      best = weights;
      result = {position, {}, item};
    }
  };
  visit(near);
  tree_.search(p, limit, visit);
  // Interpolating the vertices' normals, as Phong shading does, hides the edges from the slide.
  Corners normals = corners_of(triangles_[result.near], normals_);
  const Point3 area = area_vector(corners_of(triangles_[result.near], vertices_));
  const Point3 face = unit(area, normals[0]);
  const bool large = norm(area) > kLargeFace * total_area_;
  for (Point3& normal : normals) {
    normal = large && std::abs(dot(normal, face)) < kCrease ? face : facing(normal, face);
  }
  result.normal = unit(combined(normals, best), face);
  return result;
}

}  // namespace kendall_ext
