#pragma once
#include <cmath>

#include "geometry/preshape.hpp"

namespace kendall_ext {

/// A length in a preshape, in the units of a specimen of this size.
[[nodiscard]] inline double in_units(double value, Size size) {
  const double scaled = value * size.mantissa;
  return size.exponent == 0 ? scaled : std::ldexp(scaled, size.exponent);
}

}  // namespace kendall_ext
