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

py::object mean_record(MeanResult result, ShapesView shapes) {
  return record("mean"_a = to_array(std::move(result.mean), {shapes.k, shapes.m}),
                "n_iter"_a = result.n_iter, "converged"_a = result.converged);
}

void bind_means(py::module_& module) {
  py::class_<MeanOptions>(module, "MeanOptions")
      .def(py::init([](double tol, int max_iter, Equivalence equivalence) {
             return with_equivalence(MeanOptions{tol, max_iter}, equivalence);
           }),
           "tol"_a, "max_iter"_a, "equivalence"_a);

  module.def(
      "frechet_mean",
      [](const Doubles& X, const std::optional<Doubles>& weights, const MeanOptions& options,
         int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const auto work = [&, shares = as_span(weights)](auto& execution) {
          return frechet_mean(shapes, shares, options, execution);
        };
        return mean_record(released(n_threads, work), shapes);
      },
      "X"_a, "weights"_a, "options"_a, "n_threads"_a);

  module.def(
      "procrustes_mean",
      [](const Doubles& X, bool scale, const MeanOptions& options, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const auto work = [&](auto& execution) {
          return procrustes_mean(shapes, scale, {}, options, execution);
        };
        return mean_record(released(n_threads, work), shapes);
      },
      "X"_a, "scale"_a, "options"_a, "n_threads"_a);
}

}  // namespace

void bind_geometry(py::module_& module) {
  bind_means(module);

  module.def(
      "procrustes",
      [](const Doubles& X, const Doubles& target, bool scale, Equivalence equivalence,
         int n_threads) {
        const ShapesView x = as_shapes(X);
        const ShapesView y = as_shapes(target);
        ProcrustesFit fit = released(n_threads, [&](auto& execution) {
          return procrustes(x, y, with_equivalence(AlignOptions{scale}, equivalence), execution);
        });
        const Index n = std::ssize(fit.scale);
        return record("aligned"_a = to_array(std::move(fit.aligned), {n, x.k, x.m}),
                      "rotation"_a = to_array(std::move(fit.rotation), {n, x.m, x.m}),
                      "scale"_a = to_array(std::move(fit.scale)),
                      "translation"_a = to_array(std::move(fit.translation), {n, x.m}),
                      "distance"_a = to_array(std::move(fit.distance)));
      },
      "X"_a, "target"_a, "scale"_a, "equivalence"_a, "n_threads"_a);

  module.def(
      "align",
      [](const Doubles& X, const Doubles& target, bool scale, Equivalence equivalence,
         int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const ShapesView faced = as_shapes(target);
        return paired_shapes(shapes, faced.n, n_threads, [&](auto out, auto& execution) {
          align(shapes, faced, with_equivalence(AlignOptions{scale}, equivalence), out, execution);
        });
      },
      "X"_a, "target"_a, "scale"_a, "equivalence"_a, "n_threads"_a);

  module.def(
      "log_map",
      [](const Doubles& base, const Doubles& X, Equivalence equivalence, int n_threads) {
        const ShapesView from = as_shapes(base);
        const ShapesView to = as_shapes(X);
        return paired_shapes(to, from.n, n_threads, [&](auto out, auto& execution) {
          log_map(from, to, equivalence.allow_reflection, out, execution);
        });
      },
      "base"_a, "X"_a, "equivalence"_a, "n_threads"_a);

  module.def(
      "exp_map",
      [](const Doubles& base, const Doubles& V, int n_threads) {
        const ShapesView from = as_shapes(base);
        const ShapesView vectors = as_shapes(V);
        return paired_shapes(vectors, from.n, n_threads, [&](auto out, auto& execution) {
          exp_map(from, vectors, out, execution);
        });
      },
      "base"_a, "V"_a, "n_threads"_a);

  module.def(
      "geodesic",
      [](const Doubles& x, const Doubles& y, const Doubles& t, Equivalence equivalence,
         int n_threads) {
        const ShapesView from = as_shapes(x);
        const ShapesView to = as_shapes(y);
        const auto times = as_span(t);
        return paired_shapes(
            from, std::max(to.n, std::ssize(times)), n_threads, [&](auto out, auto& execution) {
              geodesic(from, to, times, equivalence.allow_reflection, out, execution);
            });
      },
      "x"_a, "y"_a, "t"_a, "equivalence"_a, "n_threads"_a);

  module.def(
      "parallel_transport",
      [](const Doubles& V, const Doubles& x, const Doubles& y, Equivalence equivalence,
         int n_threads) {
        const ShapesView vectors = as_shapes(V);
        const ShapesView from = as_shapes(x);
        const ShapesView to = as_shapes(y);
        return paired_shapes(
            vectors, std::max(from.n, to.n), n_threads, [&](auto out, auto& execution) {
              parallel_transport(vectors, from, to, equivalence.allow_reflection, out, execution);
            });
      },
      "V"_a, "x"_a, "y"_a, "equivalence"_a, "n_threads"_a);
}

}  // namespace kendall_ext::bindings
