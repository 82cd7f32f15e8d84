#include <algorithm>
#include <cmath>
#include <optional>

#include "geometry/horizontal.hpp"
#include "geometry/pairing.hpp"
#include "geometry/transport_series.hpp"
#include "kendall_ext/geometry.hpp"

// Along the geodesic c(t) = Z cos t + U sin t, a parallel vector changes only as much as it must to
// stay horizontal. Reflecting it in the horizontal space at the middle of each short step does that
// to second order and keeps its length even beside a collinear shape, where the differential
// equation is stiff. The error is even in the step, so Richardson extrapolation removes it.
// Away from collinear shapes a Taylor series (transport_series.hpp) takes the same steps faster.
// All change lies in the span of the columns of Z and U, so the steps work on 2m rows, not k.

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

constexpr Index kLevels = 6;    // Extrapolates from 2, 4, … 12 reflections: order 12.
constexpr double kStep = 0.25;  // Of the time within which the horizontal space is smooth.

/// The weight of the result with 2·level reflections in the limit of infinitely many.
double extrapolation_weight(Index level) {
  double weight = 1;
  for (Index other = 1; other <= kLevels; ++other) {
    if (other == level) continue;
    weight *=
        static_cast<double>(level * level) / static_cast<double>(level * level - other * other);
  }
  return weight;
}

/// The shortest path between two preshapes.
class Path {
 public:
  Path(const ShapeSpace& space, const double* start, const Horizontal& at_start, const double* end)
      : space_(space),
        start_(start),
        at_start_(at_start),
        direction_(space.size()),
        basis_(2 * space.size()) {
    const Index size = space.size();
    space.align(start, 0, end, 1, direction_.data(), to_end_pose_.data());
    transpose_square(space.m, to_end_pose_.data());
    // Between nearly equal shapes rounding is much of the logarithm, and need not be horizontal.
    if (space.log(start, direction_.data()) < 1e-3) {
      for (int pass = 0; pass < 2; ++pass) at_start_.project(direction_.data());
    }
    angle_ = length(direction_.data(), size);
    if (angle_ < 1e-15) angle_ = 0;
    rescale(angle_ > 0 ? 1 / angle_ : 0, size, direction_.data());
    find_basis();
    z_ = reduce(start);
    u_ = reduce(direction_.data());
  }

  /// The numbers in a reduced vector.
  [[nodiscard]] Index width() const { return 2 * space_.m * space_.m; }

  /// Transports the unit vectors once, after which each vector costs one small product.
  void tabulate(Runner& runner) {
    Values table(width() * width());
    for (Index i = 0; i < width(); ++i) table[i * width() + i] = 1;
    integrate(table, runner);
    table_ = std::move(table);
  }

  /// Transports `count` consecutive vectors in place.
  void carry(double* vectors, Index count, Runner& runner) const {
    const Index size = space_.size();
    Values speeds(count);
    Values reduced;
    for (Index i = 0; i < count; ++i) {
      double* v = vectors + i * size;
      at_start_.project(v);
      speeds[i] = remove_along(direction_.data(), size, v);
      const Values part = reduce(v);
      reduced.insert(reduced.end(), part.begin(), part.end());
    }
    Values change = moved(reduced, runner);
    add_scaled(-1, reduced.data(), std::ssize(reduced), change.data());
    for (Index i = 0; i < count; ++i) {
      double* v = vectors + i * size;
      for (Index half = 0; half < 2; ++half) {
        add_times_square(&basis_[half * size], &change[i * width() + half * width() / 2], space_.k,
                         space_.m, v);
      }
      add_scaled(speeds[i] * std::cos(angle_), direction_.data(), size, v);
      add_scaled(-speeds[i] * std::sin(angle_), start_, size, v);
      times_square(v, to_end_pose_.data(), space_.k, space_.m, v);
    }
  }

 private:
  /// Gram–Schmidt on the columns of Z and U, kept as two (k, m) matrices. Dependent ones are 0.
  void find_basis() {
    const Index k = space_.k;
    const Index m = space_.m;
    Values columns(2 * m * k);
    for (Index c = 0; c < 2 * m; ++c) {
      const double* source = c < m ? start_ + c : &direction_[c - m];
      double* column = &columns[c * k];
      for (Index i = 0; i < k; ++i) column[i] = source[i * m];
      for (int pass = 0; pass < 2; ++pass) {
        for (Index done = 0; done < c; ++done) remove_along(&columns[done * k], k, column);
      }
      const double left = length(column, k);
      rescale(left > 1e-15 ? 1 / left : 0, k, column);
      for (Index i = 0; i < k; ++i) basis_[(c / m * k + i) * m + c % m] = column[i];
    }
  }

  /// The (2m, m) coordinates of v in the basis.
  [[nodiscard]] Values reduce(const double* v) const {
    Values part(width());
    cross_product(basis_.data(), v, space_.k, space_.m, part.data());
    cross_product(&basis_[space_.size()], v, space_.k, space_.m, &part[width() / 2]);
    return part;
  }

  [[nodiscard]] Values moved(const Values& reduced, Runner& runner) const {
    if (table_.empty()) {
      Values result = reduced;
      integrate(result, runner);
      return result;
    }
    Values result(reduced.size());
    for (Index i = 0; i < std::ssize(reduced); ++i) {
      const Index row = i % width();
      add_scaled(reduced[i], &table_[row * width()], width(), &result[i - row]);
    }
    return result;
  }

  void integrate(Values& vectors, Runner& runner) const {
    Values point(width());
    std::optional<Horizontal> followed;
    const auto horizontal_at = [&](double t) -> const Horizontal& {
      const double along = std::cos(t);
      const double across = std::sin(t);
      for (Index i = 0; i < width(); ++i) point[i] = along * z_[i] + across * u_[i];
      if (!followed) return followed.emplace(point.data(), 2 * space_.m, space_.m);
      followed->update();
      return *followed;
    };
    const auto remove_turning = [&](double t, double factor, Values& values) {
      const Horizontal& horizontal = horizontal_at(t);
      for (Index at = 0; at < std::ssize(values); at += width()) {
        horizontal.remove_turning(factor, &values[at]);
      }
      runner.checkpoint();
    };
    Values velocity(width());
    Values trial;
    // Right beside a collinear end, rounding hides the horizontal space. Projections bridge the
    // gap.
    const double gap = std::min(1e-7, angle_ / 2);
    const double first = at_start_.thickness() > 0 ? 0 : gap;
    const double last = horizontal_at(angle_).thickness() > 0 ? angle_ : angle_ - gap;
    if (first > 0) remove_turning(first, 1, vectors);
    for (double t = first; t < last;) {
      for (Index i = 0; i < width(); ++i) velocity[i] = std::cos(t) * u_[i] - std::sin(t) * z_[i];
      const Horizontal& here = horizontal_at(t);
      const double next = std::min(last, t + kStep * here.smooth_time(velocity.data()));
      if (transport_by_series(here, point.data(), velocity.data(), 2 * space_.m, space_.m, next - t,
                              vectors)) {
        t = next;
        if (t < last) followed.reset();
        runner.checkpoint();
        continue;
      }
      Values limit(vectors.size());
      for (Index level = 1; level <= kLevels; ++level) {
        const double step = (next - t) / static_cast<double>(2 * level);
        trial = vectors;
        if (level % 3 == 0) followed.reset();  // Before rounding errors pile up in its axes.
        for (Index i = 0; i < 2 * level; ++i) {
          remove_turning(t + (static_cast<double>(i) + 0.5) * step, 2, trial);
        }
        add_scaled(extrapolation_weight(level), trial.data(), std::ssize(trial), limit.data());
      }
      vectors = std::move(limit);
      t = next;
    }
    if (last < angle_) remove_turning(last, 1, vectors);
    if (angle_ > 0) remove_turning(angle_, 1, vectors);
  }

  ShapeSpace space_;
  const double* start_;
  const Horizontal& at_start_;
  Values direction_;  ///< U
  Values basis_;
  Values z_;
  Values u_;
  Values table_;
  Square to_end_pose_{};
  double angle_ = 0;
};

}  // namespace

void parallel_transport(ShapesView vectors, ShapesView x, ShapesView y, bool allow_reflection,
                        std::span<double> out, const Execution& execution) {
  const Index n = paired_count({{vectors, "V"}, {x, "x"}, {y, "y"}});
  const ShapeSpace space{x.k, x.m, {allow_reflection}};
  const Index size = space.size();
  check_size(out.size(), n * size, "out");
  Runner runner(execution);
  const Preshapes starts(x, "x", space.equivalence, runner);
  const Preshapes ends(y, "y", space.equivalence, runner);
  const Horizontal at_first(starts[0], x.k, x.m);
  if (x.n == 1 && y.n == 1) {
    Path path(space, starts[0], at_first, ends[0]);
    if (n >= path.width()) path.tabulate(runner);
    runner.parallel_ranges(n, 2 * space.flops(), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) copy_vector(vectors, i, &out[i * size]);
      path.carry(&out[begin * size], end - begin, runner);
    });
    return;
  }
  runner.parallel_for(n, 50 * space.flops(), [&](Index i, int) {
    copy_vector(vectors, i, &out[i * size]);
    const Horizontal at_start = x.n == 1 ? at_first : Horizontal(starts[i], x.k, x.m);
    const Path path(space, starts[paired_index(x, i)], at_start, ends[paired_index(y, i)]);
    path.carry(&out[i * size], 1, runner);
  });
}

}  // namespace kendall_ext
