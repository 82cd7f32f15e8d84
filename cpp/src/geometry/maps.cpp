#include <algorithm>
#include <optional>

#include "geometry/horizontal.hpp"
#include "geometry/pairing.hpp"
#include "kendall_ext/geometry.hpp"
#include "linalg/dense_algebra.hpp"

namespace kendall_ext {
namespace {

constexpr double kRounding = 1e-14;    // A smaller vertical part is only rounding error.
constexpr Index kMostScreenedDim = 8;  // Beyond it, the m²/2 turns cost more than a projection.

/// Writes to `out` the preshapes turned to face their targets, and while each is in cache calls
/// finish(i, target preshape, aligned preshape, the specimen's size).
void for_aligned(const Argument& shapes, const Argument& target, const ShapeSpace& space,
                 std::span<double> out, const Execution& execution,
                 Callback<Index, const double*, double*, Size> finish) {
  const Index n = paired_count({shapes, target});
  const Index size = space.size();
  check_size(out.size(), n * size, "out");
  const PairedPreshapes sources(shapes);
  const PairedPreshapes targets(target);
  Runner(execution).parallel_ranges(n, 2 * space.flops(), [&](Index begin, Index end) {
    std::vector<double> storage;
    Scratch<Size> sizes(end - begin);
    const double* z = targets.range(begin, end, storage);
    double* w = &out[begin * size];
    for (Index i = 0; i < end - begin; ++i) sizes[i] = sources.write(begin + i, w + i * size);
    space.align(z, targets.step(), w, end - begin, w);
    for (Index i = 0; i < end - begin; ++i) {
      finish(begin + i, z + i * targets.step(), w + i * size, sizes[i]);
    }
  });
}

void check_range(const double* values, Index count, Index specimen) {
  if (std::isfinite(inner(values, values, count))) return;  // The quick test; squares may overflow.
  if (!std::all_of(values, values + count, [](double value) { return std::isfinite(value); })) {
    fail("The fit of specimen ", specimen, " is beyond the range of float64.");
  }
}

/// Takes a unit-size preshape to this size.
void resize(Size size, Index count, double* values) {
  rescale(size.mantissa, count, values);
  if (size.exponent == 0) return;
  for (Index i = 0; i < count; ++i) values[i] = std::ldexp(values[i], size.exponent);
}

}  // namespace

ProcrustesFit procrustes(ShapesView x, ShapesView target, const AlignOptions& options,
                         const Execution& execution) {
  const Index n = paired_count({{x, "x"}, {target, "target"}});
  const ShapeSpace space{x.k, x.m, equivalence_of(options)};
  const Index m = x.m;
  const Index size = space.size();
  require_memory(8.0 * static_cast<double>(n) * static_cast<double>(size + m * m), "The result");
  using Values = std::vector<double>;
  ProcrustesFit fit{{}, Values(n * m * m), Values(n), Values(n * m), Values(n)};
  reserve_large(fit.aligned, n * size);
  fit.aligned.resize(n * size);
  const PairedPreshapes sources({x, "x"});
  const PairedPreshapes targets({target, "target"});

  const auto first_centre = centroid(target[0], x.k, m);
  const auto place = [&](Index i, const double* z, Size from, Size to) {
    double* w = &fit.aligned[i * size];
    fit.distance[i] = arc_between(z, w, size);
    const double cosine = std::max(0.0, inner(z, w, size));
    const Size fitted = options.scale ? Size{cosine * to.mantissa, to.exponent} : from;
    fit.scale[i] = Size{fitted.mantissa / from.mantissa, fitted.exponent - from.exponent}.value();
    resize(fitted, size, w);
    const auto destination = target.n == 1 ? first_centre : centroid(target[i], x.k, m);
    with_columns(m, [&](auto, auto columns) {
      for (Index j = 0; j < x.k; ++j) add_scaled(1, destination.data(), columns, w + j * columns);
    });
    double* shift = &fit.translation[i * m];
    times_square(centroid(x[paired_index(x, i)], x.k, m).data(), &fit.rotation[i * m * m], 1, m,
                 shift);
    for (Index c = 0; c < m; ++c) shift[c] = destination[c] - fit.scale[i] * shift[c];
    check_range(shift, m, i);
    check_range(w, size, i);
  };
  Runner(execution).parallel_ranges(n, 3 * space.flops(), [&](Index begin, Index end) {
    Values z((end - begin) * size);
    std::vector<std::pair<Size, Size>> sizes(end - begin);
    double* w = &fit.aligned[begin * size];
    for (Index i = 0; i < end - begin; ++i) {
      sizes[i] = {sources.write(begin + i, w + i * size), targets.write(begin + i, &z[i * size])};
    }
    space.align(z.data(), size, w, end - begin, w, &fit.rotation[begin * m * m]);
    for (Index i = 0; i < end - begin; ++i) {
      place(begin + i, &z[i * size], sizes[i].first, sizes[i].second);
    }
  });
  return fit;
}

void align(ShapesView shapes, ShapesView target, const AlignOptions& options, std::span<double> out,
           const Execution& execution) {
  const ShapeSpace space{shapes.k, shapes.m, equivalence_of(options)};
  for_aligned({shapes, "X"}, {target, "target"}, space, out, execution,
              [&](Index i, const double*, double* aligned, Size size) {
                if (options.scale) return;
                resize(size, space.size(), aligned);
                if (size.exponent > 0) check_range(aligned, space.size(), i);
              });
}

void log_map(ShapesView base, ShapesView shapes, bool allow_reflection, std::span<double> out,
             const Execution& execution) {
  const ShapeSpace space{base.k, base.m, {allow_reflection}};
  for_aligned({shapes, "X"}, {base, "base"}, space, out, execution,
              [&](Index, const double* z, double* aligned, Size) { space.log(z, aligned); });
}

void exp_map(ShapesView base, ShapesView vectors, std::span<double> out,
             const Execution& execution) {
  const Index n = paired_count({{base, "base"}, {vectors, "V"}});
  const ShapeSpace space{base.k, base.m};
  check_size(out.size(), n * space.size(), "out");
  const PairedPreshapes bases({base, "base"});
  std::vector<double> unused;
  std::optional<Horizontal> shared;
  if (base.n == 1) shared.emplace(bases.range(0, 1, unused), base.k, base.m);
  // Most vectors are horizontal already, which one product shows far faster than projecting them.
  const Index size = space.size();
  const bool screened = shared && n > kBatch && base.m <= kMostScreenedDim;
  const std::vector<double> vertical = screened ? shared->vertical_basis() : std::vector<double>();
  const Index n_parts = std::ssize(vertical) / size;
  const Buffer columns = transposed_copy(vertical.data(), n_parts, size);
  Runner(execution).parallel_ranges(n, space.flops(), [&](Index begin, Index end) {
    std::vector<double> storage;
    const double* z = bases.range(begin, end, storage);
    std::vector<double> parts((end - begin) * n_parts);
    if (screened) {
      simd::routines().product({end - begin, size, n_parts, vectors[begin], size, 1, columns.data(),
                                n_parts, 1, parts.data(), n_parts});
    }
    for (Index i = begin; i < end; ++i, z += bases.step()) {
      double* v = &out[i * size];
      const double* part = parts.data() + (i - begin) * n_parts;
      if (screened && inner(part, part, n_parts) < kRounding * kRounding) {
        if (const double angle = length(vectors[i], size); angle > 0 && angle < 1e150) {
          const std::array<const double*, 2> rows{z, vectors[i]};
          const std::array<double, 2> weights{std::cos(angle), std::sin(angle) / angle};
          std::fill_n(v, size, 0.0);
          simd::routines().add_rows(rows.data(), weights.data(), 2, size, v);
          continue;
        }
      }
      copy_vector(vectors, i, v);
      if (shared) {
        shared->project(v);
      } else {
        Horizontal(z, base.k, base.m).project(v);
      }
      space.exp(z, v);
    }
  });
}

void geodesic(ShapesView x, ShapesView y, std::span<const double> t, bool allow_reflection,
              std::span<double> out, const Execution& execution) {
  const Index n_pairs = paired_count({{x, "x"}, {y, "y"}});
  const Index n_times = std::ssize(t);
  if (n_times == 0 || (n_pairs != 1 && n_times != 1 && n_times != n_pairs)) {
    fail("t has ", n_times, " values for ", n_pairs, " pair(s) of shapes; give one for each pair, ",
         "or one for all.");
  }
  for (const double time : t) {
    if (!(std::abs(time) < 1e150)) fail("t must be finite and below 1e150, got ", time, ".");
  }
  const ShapeSpace space{x.k, x.m, {allow_reflection}};
  const Index size = space.size();
  const Index n = std::max(n_pairs, n_times);
  check_size(out.size(), n * size, "out");
  const auto walk = [&](Index i, const double* start, double* velocity) {
    rescale(t[n_times == 1 ? 0 : i], size, velocity);
    space.exp(start, velocity);
  };
  if (n == n_pairs) {
    for_aligned({y, "y"}, {x, "x"}, space, out, execution,
                [&](Index i, const double* z, double* aligned, Size) {
                  space.log(z, aligned);
                  walk(i, z, aligned);
                });
    return;
  }
  std::vector<double> start(size);
  std::vector<double> velocity(size);
  for_aligned({y, "y"}, {x, "x"}, space, velocity, execution,
              [&](Index, const double* z, double* aligned, Size) {
                std::copy_n(z, size, start.data());
                space.log(z, aligned);
              });
  Runner(execution).parallel_ranges(n, static_cast<double>(20 * size), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      std::copy_n(velocity.data(), size, &out[i * size]);
      walk(i, start.data(), &out[i * size]);
    }
  });
}

}  // namespace kendall_ext
