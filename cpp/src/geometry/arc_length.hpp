#pragma once
#include <string>
#include <vector>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// The straight segments between some points, by arc length. It refers to the points.
class ArcLength {
 public:
  /// @param points row-major (count, m), with count ≥ 1.
  ArcLength(const double* points, Index count, Index m, bool closed);

  /// Why the curve cannot be sampled, such as "has NaN at point 3.", or nothing if it can.
  [[nodiscard]] const std::string& fault() const { return fault_; }

  /// Writes n_points at equal distances, row-major.
  /// @param start on a closed curve, the first one's position in turns, which may be any number.
  void sample(Index n_points, double start, double* out) const;

 private:
  const double* points_;
  Index count_;
  Index m_;
  bool closed_;
  std::vector<double> arc_;  ///< From 0 to 1: the position of each point and of the end.
  std::string fault_;
};

}  // namespace kendall_ext
