#include "morphometrics/sliding_specimen.hpp"

#include <algorithm>
#include <limits>

#include "support/checks.hpp"

namespace kendall_ext {
namespace {

/// How far a semilandmark may start from its mesh, in root mean square radii of the specimen. It
/// allows for a coarse or smoothed mesh, but not for another pose or unit.
constexpr double kOffMesh = 0.05;

/// Farther out than this, in centroid sizes, a vertex is corrupt and its squares lose all digits.
constexpr double kFarthestVertex = 1e12;

}  // namespace

SlidingSpecimen::SlidingSpecimen(const SlidingLayout& layout, ShapesView shapes, Index index,
                                 const MeshView* mesh)
    : layout_(&layout),
      index_(index),
      n_on_curves_(std::ssize(layout.sliders) - std::ssize(layout.surface)),
      has_mesh_(mesh != nullptr),
      start_(layout.k),
      positions_(layout.sliders.size()),
      directions_(layout.sliders.size()),
      near_(layout.sliders.size()) {
  std::vector<double> preshape(layout.k * layout.m);
  size_ = Normalizer(shapes, "X", false)(index, preshape.data());
  for (Index j = 0; j < layout.k; ++j) start_[j] = Point3::load(&preshape[j * layout.m], layout.m);
  curves_.reserve(layout.chains.size());
  for (const Chain& chain : layout.chains) curves_.emplace_back(chain, start_, index);
  locate_on_curves(true);
  if (mesh != nullptr) {
    use_mesh(*mesh, shapes[index]);
  } else if (!layout.surface.empty()) {
    interpolate_surface();
  }
  for (Index s = n_on_curves_; s < std::ssize(positions_); ++s) {
    place_on_surface(s, start_[layout.sliders[s]]);
  }
}

void SlidingSpecimen::use_mesh(const MeshView& mesh, const double* raw) {
  const Index n_vertices = std::ssize(mesh.vertices) / 3;
  const Index n_faces = std::ssize(mesh.faces) / 3;
  if (mesh.vertices.size() % 3 != 0 || mesh.faces.size() % 3 != 0 || n_faces == 0) {
    fail_specimen("meshes", index_, "needs vertices and at least one face, each of 3 numbers.");
  }
  if (std::max(n_vertices, n_faces) > std::numeric_limits<int>::max()) {
    fail_specimen("meshes", index_, "has more than 2³¹ vertices or faces.");
  }
  require_memory(static_cast<double>(48 * n_vertices + 60 * n_faces), "A mesh");
  std::vector<Point3> vertices(n_vertices);
  for (Index v = 0; v < n_vertices; ++v) {
    const auto local = [&](Index c) {
      return std::ldexp(mesh.vertices[3 * v + c] - raw[c], -size_.exponent) / size_.mantissa;
    };
    vertices[v] = start_[0] + Point3{local(0), local(1), local(2)};
    if (!(norm(vertices[v]) < kFarthestVertex)) {
      fail_specimen("meshes", index_, "has NaN, infinity or a huge value at vertex ", v, ".");
    }
  }
  std::vector<MeshSurface::Triangle> triangles(n_faces);
  for (Index i = 0; i < 3 * n_faces; ++i) {
    if (mesh.faces[i] < 0 || mesh.faces[i] >= n_vertices) {
      fail_specimen("meshes", index_, "has the index ", mesh.faces[i], " in face ", i / 3,
                    ", but only ", n_vertices, " vertices, which count from 0.");
    }
    triangles[i / 3][i % 3] = static_cast<int>(mesh.faces[i]);
  }
  surface_ = std::make_unique<MeshSurface>(std::move(vertices), std::move(triangles));
  const double radius = 1 / std::sqrt(static_cast<double>(layout_->k));
  for (Index s = 0; s < std::ssize(near_); ++s) {
    const Index j = layout_->sliders[s];
    const SurfacePoint found = surface_->project(start_[j], 0);
    near_[s] = found.near;
    const double off = norm(found.position - start_[j]) / radius;
    if (off > kOffMesh) {
      fail_specimen("meshes", index_, "has a mesh that does not match it: landmark ", Landmark{j},
                    " lies ", std::ceil(100 * off),
                    "% of the specimen's radius from it. Check the order ",
                    "of the meshes, their units and their axes (LPS or RAS).");
    }
  }
}

void SlidingSpecimen::interpolate_surface() {
  auto surface = std::make_unique<SampledSurface>(start_);
  for (Index s = n_on_curves_; s < std::ssize(near_); ++s) {
    const Index j = layout_->sliders[s];
    const Index other = surface->nearest_to(j);
    if (norm(start_[j] - start_[other]) < kCoincidentLandmarks) {
      fail_specimen("X", index_, "has landmarks ", Landmark{std::min(j, other)}, " and ",
                    Landmark{std::max(j, other)}, ", neighbours on the surface, that coincide.");
    }
    if (!surface->spans_plane(j)) {
      fail_specimen("X", index_, "has no surface at landmark ", Landmark{j},
                    ": the landmarks around it lie on a line.");
    }
    near_[s] = static_cast<int>(j);
  }
  // As on a curve, the search runs on a smoothed copy of a noisy surface.
  std::vector<Point3> sliders;
  sliders.reserve(layout_->surface.size());
  for (const Index j : layout_->surface) sliders.push_back(start_[j]);
  sliders = denoised(sliders);
  denoised_ = !sliders.empty();
  if (denoised_) {
    std::vector<Point3> smooth = start_;
    for (std::size_t s = 0; s < sliders.size(); ++s) smooth[layout_->surface[s]] = sliders[s];
    surface = std::make_unique<SampledSurface>(smooth);
  }
  surface_ = std::move(surface);
}

void SlidingSpecimen::locate_on_curves(bool smoothed) {
  Index first = 0;
  for (std::size_t c = 0; c < curves_.size(); ++c) {
    curves_[c].locate(smoothed, &positions_[first], &directions_[first]);
    first += layout_->chains[c].n_sliders();
  }
}

void SlidingSpecimen::place_on_surface(Index slider, Point3 target) {
  const SurfacePoint found = surface_->project(target, near_[slider]);
  positions_[slider] = found.position;
  directions_[slider] = found.normal;
  near_[slider] = found.near;
}

Superimposition SlidingSpecimen::superimpose(const ShapeSpace& space, const double* mean,
                                             double* out) const {
  const Index k = layout_->k;
  const Index m = layout_->m;
  for (Index j = 0; j < k; ++j) start_[j].store(out + j * m, m);
  for (Index s = 0; s < std::ssize(positions_); ++s) {
    positions_[s].store(out + layout_->sliders[s] * m, m);
  }
  Superimposition result;
  centre(k, m, out);
  result.scale = 1 / length(out, k * m);
  rescale(result.scale, k * m, out);
  std::array<double, 9> rotation;
  space.align(mean, 0, out, 1, out, rotation.data());
  for (Index r = 0; r < m; ++r) result.rotation[r] = Point3::load(&rotation[r * m], m);
  return result;
}

void SlidingSpecimen::move(std::span<Point3> steps) {
  std::vector<double> slides(n_on_curves_);
  for (Index s = 0; s < n_on_curves_; ++s) slides[s] = dot(steps[s], directions_[s]);
  Index first = 0;
  for (std::size_t c = 0; c < curves_.size(); ++c) {
    const Index count = layout_->chains[c].n_sliders();
    curves_[c].move(std::span(slides).subspan(first, count));
    first += count;
  }
  locate_on_curves(true);
  for (Index s = 0; s < n_on_curves_; ++s) steps[s] = slides[s] * directions_[s];
  for (Index s = n_on_curves_; s < std::ssize(steps); ++s) {
    const Point3 target = positions_[s] + steps[s];
    place_on_surface(s, target);
    // The return to the surface is along its normal, unless the point has run over an edge.
    Point3 lost = target - positions_[s];
    lost = lost - dot(lost, directions_[s]) * directions_[s];
    steps[s] = 4 * dot(lost, steps[s]) > squared(steps[s]) ? lost : Point3{};
  }
}

void SlidingSpecimen::finish(double* coordinates) {
  const Index m = layout_->m;
  locate_on_curves(false);
  if (denoised_) surface_ = std::make_unique<SampledSurface>(start_);
  for (Index s = 0; s < std::ssize(positions_); ++s) {
    // A polyline cuts across a curved mesh, and a smoothed surface misses the landmarks.
    if (s < n_on_curves_ ? has_mesh_ : denoised_) place_on_surface(s, positions_[s]);
    std::array<double, 3> moved{};
    (size_.mantissa * slide(s)).store(moved.data(), m);
    double* point = coordinates + layout_->sliders[s] * m;
    for (Index c = 0; c < m; ++c) {
      point[c] += size_.exponent == 0 ? moved[c] : std::ldexp(moved[c], size_.exponent);
      if (!std::isfinite(point[c]))
        fail_specimen("X", index_, "slides beyond the range of float64.");
    }
  }
}

}  // namespace kendall_ext
