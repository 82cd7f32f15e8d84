#pragma once
#include <cmath>
#include <numbers>
#include <string_view>

#include "kendall_ext/views.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {

/// A centroid size as mantissa·2^exponent, which cannot overflow.
struct Size {
  double mantissa;
  int exponent;

  [[nodiscard]] double value() const { return std::ldexp(mantissa, exponent); }
  [[nodiscard]] double log() const { return std::log(mantissa) + exponent * std::numbers::ln2; }
};

/// Removes position and size from the specimens of one view, at any offset and scale.
class Normalizer {
 public:
  /// @param name what error messages call the view.
  /// @param helmert whether to give Helmert coordinates (k − 1, m), not centred ones (k, m).
  /// @throws std::invalid_argument as check_view does.
  Normalizer(ShapesView shapes, std::string_view name, bool helmert);

  /// The number of doubles in one preshape.
  [[nodiscard]] Index size() const { return (shapes_.k - (helmert_ ? 1 : 0)) * shapes_.m; }

  /// The rough cost of one preshape, for Runner.
  [[nodiscard]] double flops() const { return 25.0 * static_cast<double>(size()) + 500; }

  /// Writes the preshape of specimen i. Any thread may call it.
  /// @throws std::invalid_argument if the specimen is not finite or has no size.
  Size operator()(Index i, double* out) const;

 private:
  double translate(const double* x, double* out) const;
  Size rescue(Index i, double* out) const;

  ShapesView shapes_;
  std::string_view name_;
  bool helmert_;
  Scratch<double> helmert_scale_;
};

}  // namespace kendall_ext
