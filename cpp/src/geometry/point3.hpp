#pragma once
#include <cmath>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// A point or a vector in space. One in a plane has z = 0.
struct Point3 {
  double x = 0;
  double y = 0;
  double z = 0;

  /// From m = 2 or 3 coordinates.
  static Point3 load(const double* from, Index m) {
    return {from[0], from[1], m == 3 ? from[2] : 0};
  }

  void store(double* to, Index m) const {
    to[0] = x;
    to[1] = y;
    if (m == 3) to[2] = z;
  }

  Point3& operator+=(Point3 b) { return *this = {x + b.x, y + b.y, z + b.z}; }
};

inline Point3 operator+(Point3 a, Point3 b) { return a += b; }
inline Point3 operator-(Point3 a, Point3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Point3 operator*(double factor, Point3 a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}

inline double dot(Point3 a, Point3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double squared(Point3 a) { return dot(a, a); }
inline double norm(Point3 a) { return std::sqrt(squared(a)); }

inline Point3 cross(Point3 a, Point3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The unit vector along a, or `fallback` if a has no length.
inline Point3 unit(Point3 a, Point3 fallback = {1, 0, 0}) {
  const double size = norm(a);
  return size > 0 ? (1 / size) * a : fallback;
}

/// a or −a, whichever does not oppose `guide`.
inline Point3 facing(Point3 a, Point3 guide) { return std::copysign(1.0, dot(a, guide)) * a; }

}  // namespace kendall_ext
