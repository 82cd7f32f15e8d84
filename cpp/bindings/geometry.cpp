#include "kendall_ext/geometry.hpp"

#include <algorithm>

#include "common.hpp"
#include "kendall_ext/means.hpp"

namespace kendall_ext::bindings {
namespace {

/// An (n, k, m) array for the results of paired arguments, filled by work(span, execution).
template <class Work>
Doubles paired_shapes(ShapesView a, Index other_count, int n_threads, const Work& work) {
  return filled({std::max(a.n, other_count), a.k, a.m}, "The result", n_threads, work);
}

py::tuple mean_tuple(MeanResult result, ShapesView shapes) {
  return py::make_tuple(to_array(std::move(result.mean), {shapes.k, shapes.m}), result.n_iter,
                        result.converged);
}

void bind_means(py::module_& module) {
  py::class_<MeanOptions>(module, "MeanOptions").def(py::init<double, int, bool>());

  module.def("frechet_mean", [](const Doubles& X, const std::optional<Doubles>& weights,
                                const MeanOptions& options, int n_threads) {
    const ShapesView shapes = as_shapes(X);
    const auto work = [&, shares = as_span(weights)](auto& execution) {
      return frechet_mean(shapes, shares, options, execution);
    };
    return mean_tuple(released(n_threads, work), shapes);
  });

  module.def("procrustes_mean",
             [](const Doubles& X, bool scale, const MeanOptions& options, int n_threads) {
               const ShapesView shapes = as_shapes(X);
               const auto work = [&](auto& execution) {
                 return procrustes_mean(shapes, scale, {}, options, execution);
               };
               return mean_tuple(released(n_threads, work), shapes);
             });
}

}  // namespace

void bind_geometry(py::module_& module) {
  bind_means(module);

  module.def("procrustes", [](const Doubles& X, const Doubles& target, bool scale,
                              bool allow_reflection, int n_threads) {
    const ShapesView x = as_shapes(X);
    const ShapesView y = as_shapes(target);
    ProcrustesFit fit = released(n_threads, [&](auto& execution) {
      return procrustes(x, y, {scale, allow_reflection}, execution);
    });
    const Index n = std::ssize(fit.scale);
    return py::make_tuple(
        to_array(std::move(fit.aligned), {n, x.k, x.m}),
        to_array(std::move(fit.rotation), {n, x.m, x.m}), to_array(std::move(fit.scale)),
        to_array(std::move(fit.translation), {n, x.m}), to_array(std::move(fit.distance)));
  });

  module.def("align", [](const Doubles& X, const Doubles& target, bool scale, bool allow_reflection,
                         int n_threads) {
    const ShapesView shapes = as_shapes(X);
    const ShapesView faced = as_shapes(target);
    return paired_shapes(shapes, faced.n, n_threads, [&](auto out, auto& execution) {
      align(shapes, faced, {scale, allow_reflection}, out, execution);
    });
  });

  module.def("log_map",
             [](const Doubles& base, const Doubles& X, bool allow_reflection, int n_threads) {
               const ShapesView from = as_shapes(base);
               const ShapesView to = as_shapes(X);
               return paired_shapes(to, from.n, n_threads, [&](auto out, auto& execution) {
                 log_map(from, to, allow_reflection, out, execution);
               });
             });

  module.def("exp_map", [](const Doubles& base, const Doubles& V, int n_threads) {
    const ShapesView from = as_shapes(base);
    const ShapesView vectors = as_shapes(V);
    return paired_shapes(vectors, from.n, n_threads, [&](auto out, auto& execution) {
      exp_map(from, vectors, out, execution);
    });
  });

  module.def("geodesic", [](const Doubles& x, const Doubles& y, const Doubles& t,
                            bool allow_reflection, int n_threads) {
    const ShapesView from = as_shapes(x);
    const ShapesView to = as_shapes(y);
    const auto times = as_span(t);
    return paired_shapes(from, std::max(to.n, std::ssize(times)), n_threads,
                         [&](auto out, auto& execution) {
                           geodesic(from, to, times, allow_reflection, out, execution);
                         });
  });

  module.def("parallel_transport", [](const Doubles& V, const Doubles& x, const Doubles& y,
                                      bool allow_reflection, int n_threads) {
    const ShapesView vectors = as_shapes(V);
    const ShapesView from = as_shapes(x);
    const ShapesView to = as_shapes(y);
    return paired_shapes(vectors, std::max(from.n, to.n), n_threads,
                         [&](auto out, auto& execution) {
                           parallel_transport(vectors, from, to, allow_reflection, out, execution);
                         });
  });
}

}  // namespace kendall_ext::bindings
