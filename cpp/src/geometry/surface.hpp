#pragma once
#include <array>
#include <span>
#include <vector>

#include "geometry/box_tree.hpp"

namespace kendall_ext {

struct SurfacePoint {
  Point3 position;
  Point3 normal;  ///< Of unit length and either sign. It varies continuously with the position.
  int near = 0;   ///< The triangle or sample at which to start the next search.
};

/// A surface to which points can be returned.
class Surface {
 public:
  virtual ~Surface() = default;

  /// The point of the surface next to p.
  /// @param near as in the result for a point close by.
  [[nodiscard]] virtual SurfacePoint project(Point3 p, int near) const = 0;
};

/// A mesh of triangles. Their orientations need not agree.
class MeshSurface final : public Surface {
 public:
  using Triangle = std::array<int, 3>;

  /// @param triangles at least one, with valid indices.
  MeshSurface(std::vector<Point3> vertices, std::vector<Triangle> triangles);

  [[nodiscard]] SurfacePoint project(Point3 p, int near) const override;

 private:
  std::vector<Point3> vertices_;
  std::vector<Point3> normals_;
  std::vector<Triangle> triangles_;
  BoxTree tree_;
  double total_area_ = 0;  // Doubled.
};

/// A smooth surface through scattered points, by the modified quadratic Shepard method: a quadratic
/// patch through each sample is fitted to its neighbours, and the nearest patches are blended.
/// It ends about one spacing beyond the outermost samples.
class SampledSurface final : public Surface {
 public:
  /// @param samples at least three.
  explicit SampledSurface(std::span<const Point3> samples);

  [[nodiscard]] SurfacePoint project(Point3 p, int near) const override;

  /// The other sample that lies nearest.
  [[nodiscard]] int nearest_to(Index sample) const { return neighbours_[starts_[sample]]; }

  /// Whether a sample's neighbours span a plane, and not only a line.
  [[nodiscard]] bool spans_plane(Index sample) const { return patches_[sample].spans_plane; }

 private:
  /// The height along `normal` is height·(u, v, u², uv, v²), for u along `u_axis`.
  struct Patch {
    Point3 u_axis;
    Point3 normal;
    std::array<double, 5> height;
    double reach;  ///< How far from its sample it is trusted.
    bool spans_plane;
  };

  struct Offset {
    double height;
    Point3 normal;
  };

  [[nodiscard]] std::span<const int> neighbours(int sample) const {
    return {&neighbours_[starts_[sample]], starts_[sample + 1] - starts_[sample]};
  }
  [[nodiscard]] Offset offset_from(int sample, Point3 p) const;

  std::vector<Point3> samples_;
  std::vector<Patch> patches_;
  std::vector<int> neighbours_;  // Those of each sample in turn, the nearest first.
  std::vector<std::size_t> starts_;
};

/// The samples moved onto local quadratics, or nothing if they are clean. The number of neighbours
/// doubles for as long as that lowers the leave-one-out error.
[[nodiscard]] std::vector<Point3> denoised(std::span<const Point3> samples);

}  // namespace kendall_ext
