#include <numeric>

#include "kendall_ext/sliding.hpp"
#include "kendall_ext/spline.hpp"
#include "testing.hpp"

namespace testing {
namespace {

using namespace kendall_ext;

void spline_interpolates() {
  const Sample sample(2, 130, 3);
  const MatrixView source{sample.view()[0], sample.k, sample.m};
  const MatrixView target{sample.view()[1], sample.k, sample.m};
  const ThinPlateSpline spline(source, target);
  std::vector<double> points(source.data, target.data);
  spline.transform({points.data(), sample.k, sample.m}, points);
  CHECK(close(points, {target.data, points.size()}, 1e-9));
  CHECK(spline.rank() == 3 && spline.bending_energy() > 0);
  CHECK(ThinPlateSpline(source, source).bending_energy() < 1e-20);
  const std::vector<double> matrix = bending_matrix(source).matrix;
  CHECK(std::abs(std::accumulate(matrix.begin(), matrix.begin() + sample.k, 0.0)) < 1e-9);
  CHECK(refuses("target has 5 landmarks", [&] { ThinPlateSpline(source, {target.data, 5, 3}); }));
}

/// Two copies of a tent, with other places for the points on its ridge and on its two roofs.
void copies_meet(SlidingCriterion criterion, bool with_meshes) {
  const std::vector<double> corners = {0, 0, 1, 4, 0, 1, 0, 2, 0, 4, 2, 0, 0, -2, 0, 4, -2, 0};
  const std::vector<Index> faces = {0, 1, 2, 1, 2, 3, 0, 1, 4, 1, 4, 5};
  std::vector<double> coordinates;
  for (const double shift : {-0.2, 0.2}) {
    coordinates.insert(coordinates.end(), corners.begin(), corners.end());
    coordinates.insert(coordinates.end(), {1 + shift, 0, 1, 3 - shift, 0, 1});
    coordinates.insert(coordinates.end(), {2 + shift, 1, 0.5, 2 - shift, -1, 0.5});
  }
  const ShapesView shapes{coordinates.data(), 2, 10, 3};
  const std::vector<MeshView> meshes(with_meshes ? 2 : 0, {corners, faces});
  SlidingOptions options{.curves = {{0, 6, 7, 1}}, .surface = {8, 9}, .criterion = criterion};
  const SlidingMean mean = sliding_mean(shapes, options, meshes);
  CHECK(mean.converged);
  std::vector<double> slid(coordinates.size());
  CHECK(Slider({mean.mean.data(), 1, 10, 3}, options).slide(shapes, slid, meshes).empty());
  CHECK(std::equal(corners.begin(), corners.end(), slid.begin()));
  CHECK(close(std::span(slid).first(30), std::span(slid).last(30), with_meshes ? 1e-3 : 0.02));
  options.surface = {10};
  CHECK(refuses("surface has the index 10", [&] { (void)sliding_mean(shapes, options); }));
}

}  // namespace

void test_sliding() {
  spline_interpolates();
  for (const auto criterion : {SlidingCriterion::bending, SlidingCriterion::procrustes}) {
    copies_meet(criterion, false);
    copies_meet(criterion, true);
  }
}

}  // namespace testing
