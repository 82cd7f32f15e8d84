#include "geometry/preshape.hpp"

#include <algorithm>
#include <array>

#include "kendall_ext/shapes.hpp"
#include "linalg/small_products.hpp"
#include "support/checks.hpp"
#include "support/parallel.hpp"

namespace kendall_ext {
namespace {

/// Centres x, and applies the Helmert submatrix by a running sum if there are row scales.
/// Subtracting the first landmark comes first because it is exact for shapes far from the origin.
template <Index Room>
void remove_position(const double* x, Index k, auto m, const double* helmert_scale, double* out) {
  using Point = std::array<double, Room>;
  Point origin{};
  Point mean{};
  for (Index c = 0; c < m; ++c) origin[c] = x[c];
  for (Index j = 1; j < k; ++j) {
    for (Index c = 0; c < m; ++c) mean[c] += x[j * m + c] - origin[c];
  }
  for (Index c = 0; c < m; ++c) mean[c] /= static_cast<double>(k);
  if (helmert_scale == nullptr) {
    for (Index j = 0; j < k; ++j) {
      for (Index c = 0; c < m; ++c) out[j * m + c] = (x[j * m + c] - origin[c]) - mean[c];
    }
    return;
  }
  Point sum{};
  for (Index c = 0; c < m; ++c) sum[c] = -mean[c];
  for (Index j = 1; j < k; ++j) {
    const auto count = static_cast<double>(j);
    const double scale = helmert_scale[j - 1];
    for (Index c = 0; c < m; ++c) {
      const double centred = (x[j * m + c] - origin[c]) - mean[c];
      out[(j - 1) * m + c] = (count * centred - sum[c]) * scale;
      sum[c] += centred;
    }
  }
}

}  // namespace

Normalizer::Normalizer(ShapesView shapes, std::string_view name, bool helmert)
    : shapes_(shapes), name_(name), helmert_(helmert) {
  check_view(shapes, name);
  if (!helmert) return;
  helmert_scale_.resize(shapes.k - 1);
  for (Index j = 1; j < shapes.k; ++j) {
    helmert_scale_[j - 1] = 1 / std::sqrt(static_cast<double>(j) * static_cast<double>(j + 1));
  }
}

/// Writes the preshape if the squared size, which it returns, is a normal number.
double Normalizer::translate(const double* x, double* out) const {
  with_columns(shapes_.m, [&]<Index Room>(AtMost<Room>, auto m) {
    remove_position<Room>(x, shapes_.k, m, helmert_ ? helmert_scale_.data() : nullptr, out);
  });
  const double squared = inner(out, out, size());
  rescale(1 / std::sqrt(squared), size(), out);
  return squared;
}

Size Normalizer::operator()(Index i, double* out) const {
  const double squared = translate(shapes_[i], out);
  if (squared > 1e-200 && squared < 1e200) return {std::sqrt(squared), 0};
  return rescue(i, out);
}

/// Either the specimen is invalid, or its squares leave the range of a double and it is rescaled
/// by a power of two, which is exact.
Size Normalizer::rescue(Index i, double* out) const {
  const Index m = shapes_.m;
  const Index count = shapes_.k * m;
  const double* x = shapes_[i];
  bool overflows = false;
  for (Index j = 0; j < count; ++j) {
    if (!std::isfinite(x[j])) {
      fail_specimen(name_, i, "has ", std::isnan(x[j]) ? "NaN" : "infinity", " at landmark ",
                    Landmark{j / m}, ".");
    }
    overflows = overflows || std::isinf(x[j] - x[j % m]);
  }
  const double factor = overflows ? 0.5 : 1.0;
  Scratch<double> moved(count);
  double extent = 0;
  for (Index j = 0; j < count; ++j) {
    moved[j] = factor * x[j] - factor * x[j % m];
    extent = std::max(extent, std::abs(moved[j]));
  }
  if (extent == 0) fail_specimen(name_, i, "has no shape: all its landmarks coincide.");
  const int exponent = std::ilogb(extent);
  for (double& value : moved) value = std::ldexp(value, -exponent);
  return {std::sqrt(translate(moved.data(), out)), exponent + (overflows ? 1 : 0)};
}

void centroid_size(ShapesView shapes, std::span<double> out, const Execution& execution) {
  const Normalizer normalize(shapes, "X", false);
  check_size(out.size(), shapes.n, "out");
  Runner(execution).parallel_ranges(shapes.n, normalize.flops(), [&](Index begin, Index end) {
    std::vector<double> scratch(normalize.size());
    for (Index i = begin; i < end; ++i) {
      out[i] = normalize(i, scratch.data()).value();
      if (std::isinf(out[i])) fail_specimen("X", i, "has a size beyond the range of float64.");
    }
  });
}

void preshape(ShapesView shapes, bool helmert, std::span<double> out, const Execution& execution) {
  const Normalizer normalize(shapes, "X", helmert);
  check_size(out.size(), shapes.n * normalize.size(), "out");
  Runner(execution).parallel_ranges(shapes.n, normalize.flops(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) normalize(i, out.data() + i * normalize.size());
  });
}

}  // namespace kendall_ext
