#include "kendall_ext/sliding.hpp"

#include "common.hpp"
#include "kendall_ext/spline.hpp"

namespace kendall_ext::bindings {
namespace {

using MeshArrays = std::vector<std::pair<Doubles, Indices>>;

std::vector<MeshView> as_meshes(const MeshArrays& arrays) {
  std::vector<MeshView> meshes;
  meshes.reserve(arrays.size());
  for (const auto& [vertices, faces] : arrays)
    meshes.push_back({as_span(vertices), as_span(faces)});
  return meshes;
}

void bind_splines(py::module_& module) {
  py::class_<ThinPlateSpline>(module, "ThinPlateSpline")
      .def(py::init([](const Doubles& source, const Doubles& target, bool merge_coincident,
                       int n_threads) {
             const MatrixView from = as_matrix(source);
             const MatrixView to = as_matrix(target);
             return released(n_threads, [&](const Execution& execution) {
               return ThinPlateSpline(from, to, {merge_coincident}, execution);
             });
           }),
           "source"_a, "target"_a, "merge_coincident"_a, "n_threads"_a)
      .def_property_readonly("bending_energy", &ThinPlateSpline::bending_energy)
      .def_property_readonly("rank", &ThinPlateSpline::rank)
      .def(
          "transform",
          [](const ThinPlateSpline& self, const Doubles& points, int n_threads) {
            const MatrixView view = as_matrix(points);
            return filled({view.rows, view.columns}, "The warped points", n_threads,
                          [&](std::span<double> out, const Execution& execution) {
                            self.transform(view, out, execution);
                          });
          },
          "points"_a, "n_threads"_a);
  module.def(
      "bending_matrix",
      [](const Doubles& source, int n_threads) {
        const MatrixView view = as_matrix(source);
        BendingMatrix found = released(
            n_threads, [&](const Execution& execution) { return bending_matrix(view, execution); });
        return record("matrix"_a = to_array(std::move(found.matrix), {view.rows, view.rows}),
                      "rank"_a = found.rank);
      },
      "source"_a, "n_threads"_a);
}

}  // namespace

void bind_sliding(py::module_& module) {
  bind_splines(module);
  py::native_enum<SlidingCriterion>(module, "SlidingCriterion", "enum.Enum")
      .value("bending", SlidingCriterion::bending)
      .value("procrustes", SlidingCriterion::procrustes)
      .finalize();
  py::class_<SlidingOptions>(module, "SlidingOptions")
      .def(py::init([](std::vector<std::vector<Index>> curves, std::vector<Index> surface,
                       SlidingCriterion criterion, double tol, int max_iter,
                       Equivalence equivalence) {
             return with_equivalence(
                 SlidingOptions{std::move(curves), std::move(surface), criterion, tol, max_iter},
                 equivalence);
           }),
           "curves"_a, "surface"_a, "criterion"_a, "tol"_a, "max_iter"_a, "equivalence"_a);
  module.def(
      "sliding_mean",
      [](const Doubles& X, const SlidingOptions& options, const MeshArrays& meshes, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const std::vector<MeshView> views = as_meshes(meshes);
        const auto work = [&](const Execution& execution) {
          return sliding_mean(shapes, options, views, execution);
        };
        SlidingMean found = released(n_threads, work);
        return record("mean"_a = to_array(std::move(found.mean), {shapes.k, shapes.m}),
                      "n_iter"_a = found.n_iter, "converged"_a = found.converged);
      },
      "X"_a, "options"_a, "meshes"_a, "n_threads"_a);
  py::class_<Slider>(module, "Slider")
      .def(py::init([](const Doubles& mean, const SlidingOptions& options, int n_threads) {
             const ShapesView view = as_shapes(mean);
             return released(n_threads, [&](const Execution& execution) {
               return Slider(view, options, execution);
             });
           }),
           "mean"_a, "options"_a, "n_threads"_a)
      .def(
          "slide",
          [](const Slider& self, const Doubles& X, const MeshArrays& meshes, int n_threads) {
            const ShapesView shapes = as_shapes(X);
            const std::vector<MeshView> views = as_meshes(meshes);
            require_memory(static_cast<double>(X.nbytes()), "The slid shapes");
            Doubles slid({shapes.n, shapes.k, shapes.m});
            const std::span<double> out(slid.mutable_data(), slid.size());
            const auto work = [&](const Execution& execution) {
              return self.slide(shapes, out, views, execution);
            };
            return record("unconverged"_a = to_array(released(n_threads, work)), "shapes"_a = slid);
          },
          "X"_a, "meshes"_a, "n_threads"_a);
}

}  // namespace kendall_ext::bindings
