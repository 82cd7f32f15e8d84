#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "geometry/shape_space.hpp"
#include "screening/screening.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

constexpr Equivalence kEitherHand{.allow_reflection = true};

using Point = std::array<double, kMaxDim>;
using Pair = std::pair<Index, Index>;

// Trying all pairs is quadratic in k. Among more landmarks than this, a swap barely disturbs the
// fit, so one of its two is among the few that fit worst.
constexpr Index kAllPairsUpTo = 32;
constexpr Index kSuspects = 8;

bool is_finite(const double* point, Index m) {
  return std::all_of(point, point + m, [](double value) { return std::isfinite(value); });
}

/// The position and size of some landmarks. Dividing by the extent keeps the squares in range.
struct Frame {
  Point origin{};
  Point centre{};
  double extent = 0;
  double size = 0;

  /// Writes the preshape of these rows of x, and returns whether there is one.
  bool take(const double* x, const std::vector<Index>& rows, Index m, double* out) {
    const Index count = std::ssize(rows);
    if (count < 2) return false;
    std::copy_n(x + rows[0] * m, m, origin.begin());
    double largest = 0;
    for (Index j = 0; j < count; ++j) {
      for (Index c = 0; c < m; ++c) {
        out[j * m + c] = x[rows[j] * m + c] - origin[c];
        largest = std::max(largest, std::abs(out[j * m + c]));
      }
    }
    extent = largest;
    if (!std::isnormal(extent)) return false;
    rescale(1 / extent, count * m, out);
    centre = centroid(out, count, m);
    for (Index j = 0; j < count; ++j) add_scaled(-1, centre.data(), m, out + j * m);
    size = length(out, count * m);
    rescale(1 / size, count * m, out);
    return true;
  }
};

bool mirrors(Square turn, Index m) {
  bool negative = false;
  for (Index c = 0; c < m; ++c) {
    Index pivot = c;
    for (Index r = c + 1; r < m; ++r) {
      if (std::abs(turn[r * m + c]) > std::abs(turn[pivot * m + c])) pivot = r;
    }
    if (pivot != c) std::swap_ranges(&turn[c * m], &turn[c * m] + m, &turn[pivot * m]);
    negative ^= (pivot != c) != (turn[c * m + c] < 0);
    for (Index r = c + 1; r < m; ++r) {
      add_scaled(-turn[r * m + c] / turn[c * m + c], &turn[c * m], m, &turn[r * m]);
    }
  }
  return negative;
}

/// One specimen and its template, cut down to the landmarks that both have.
class Overlap {
 public:
  Overlap(Index k, Index m, Equivalence equivalence)
      : k_(k), m_(m), equivalence_(equivalence), x_(k * m), t_(k * m), work_(k * m) {}

  /// Returns the distance, or NaN.
  double fit(const double* specimen, const double* target) {
    rows_.clear();
    for (Index j = 0; j < k_; ++j) {
      if (is_finite(specimen + j * m_, m_) && is_finite(target + j * m_, m_)) rows_.push_back(j);
    }
    if (!from_.take(specimen, rows_, m_, x_.data()) || !to_.take(target, rows_, m_, t_.data())) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    return face(x_.data(), turn_.data());
  }

  [[nodiscard]] bool reflected() const {
    return equivalence_.allow_reflection && mirrors(turn_, m_);
  }

  /// Overwrites, in a copy of the template, each landmark that the specimen has.
  void place(const double* specimen, double* out) const {
    Index shared = 0;
    Point extra{};
    for (Index j = 0; j < k_; ++j) {
      const double* point = extra.data();
      if (shared < count() && rows_[shared] == j) {
        point = &x_[m_ * shared++];
      } else if (is_finite(specimen + j * m_, m_)) {
        for (Index c = 0; c < m_; ++c) {
          const double moved = (specimen[j * m_ + c] - from_.origin[c]) / from_.extent;
          extra[c] = (moved - from_.centre[c]) / from_.size;
        }
        times_square(extra.data(), turn_.data(), 1, m_, extra.data());
      } else {
        continue;
      }
      for (Index c = 0; c < m_; ++c) {
        out[j * m_ + c] = (point[c] * to_.size + to_.centre[c]) * to_.extent + to_.origin[c];
      }
    }
  }

  /// The exchange that lowers the fitted distance most, or (−1, −1).
  Pair best_swap(double distance) {
    Pair best{-1, -1};
    for (const auto& [a, b] : promising_swaps()) {
      if (a < 0) continue;
      work_ = x_;
      std::swap_ranges(&work_[a * m_], &work_[a * m_] + m_, &work_[b * m_]);
      const double after = face(work_.data(), nullptr);
      if (after >= distance) continue;
      distance = after;
      best = {rows_[std::min(a, b)], rows_[std::max(a, b)]};
    }
    return best;
  }

 private:
  [[nodiscard]] Index count() const { return std::ssize(rows_); }

  double face(double* preshape, double* turn) const {
    ShapeSpace{count(), m_, equivalence_}.align(t_.data(), 0, preshape, 1, preshape, turn);
    return arc_between(preshape, t_.data(), count() * m_);
  }

  /// An exchange takes uvᵀ from M = TᵀX, with u = tₐ − t_b and v = xₐ − x_b. Returns the pair that
  /// adds most to tr M, which is right while the rotation stays, and the pair that adds most to
  /// ‖M‖², which holds even if the swap has spoilt the rotation.
  std::array<Pair, 2> promising_swaps() {
    Square product;
    cross_product(t_.data(), x_.data(), count(), m_, product.data());
    times_square(t_.data(), product.data(), count(), m_, work_.data());
    const Index n_suspects = order_by_misfit();
    std::array<Pair, 2> pairs{Pair{-1, -1}, Pair{-1, -1}};
    std::array<double, 2> most{};
    for (Index first = 0; first < n_suspects; ++first) {
      for (Index second = first + 1; second < count(); ++second) {
        const Index a = order_[first].second;
        const Index b = order_[second].second;
        double uu = 0;
        double uv = 0;
        double vv = 0;
        double umv = 0;
        for (Index c = 0; c < m_; ++c) {
          const double u = t_[a * m_ + c] - t_[b * m_ + c];
          const double v = x_[a * m_ + c] - x_[b * m_ + c];
          uu += u * u;
          uv += u * v;
          vv += v * v;
          umv += (work_[a * m_ + c] - work_[b * m_ + c]) * v;
        }
        const std::array gains{-uv, uu * vv - 2 * umv};
        for (Index g = 0; g < 2; ++g) {
          if (gains[g] <= most[g]) continue;
          most[g] = gains[g];
          pairs[g] = {a, b};
        }
      }
    }
    return pairs;
  }

  /// Lists the landmarks, the suspects first, and returns the number of suspects.
  Index order_by_misfit() {
    order_.clear();
    for (Index j = 0; j < count(); ++j) {
      double misfit = 0;
      for (Index c = j * m_; c < (j + 1) * m_; ++c) misfit += (x_[c] - t_[c]) * (x_[c] - t_[c]);
      order_.emplace_back(-misfit, j);
    }
    if (count() <= kAllPairsUpTo) return count();
    std::partial_sort(order_.begin(), order_.begin() + kSuspects, order_.end());
    return kSuspects;
  }

  Index k_;
  Index m_;
  Equivalence equivalence_;
  std::vector<double> x_;
  std::vector<double> t_;
  std::vector<double> work_;
  std::vector<Index> rows_;
  std::vector<std::pair<double, Index>> order_;
  Frame from_;
  Frame to_;
  Square turn_{};
};

void check_choice(ShapesView shapes, ShapesView templates, std::span<const Index> choice) {
  check_view(shapes, "X");
  check_layout(templates, "templates", shapes.k, shapes.m, "X");
  check_labels(choice, shapes.n, templates.n);
}

}  // namespace

TemplateFits fit_templates(ShapesView shapes, ShapesView templates, std::span<const Index> choice,
                           Equivalence equivalence, const Execution& execution) {
  check_choice(shapes, templates, choice);
  const ShapeSpace space{shapes.k, shapes.m, equivalence};
  require_memory(8.0 * static_cast<double>(shapes.n * space.size()), "The aligned shapes");
  TemplateFits fits{std::vector<double>(shapes.n * space.size()), std::vector<double>(shapes.n),
                    std::vector<Index>(shapes.n)};
  Runner(execution).parallel_ranges(shapes.n, 3 * space.flops(), [&](Index begin, Index end) {
    Overlap overlap(shapes.k, shapes.m, equivalence);
    for (Index i = begin; i < end; ++i) {
      double* out = &fits.aligned[i * space.size()];
      std::copy_n(templates[choice[i]], space.size(), out);
      fits.distance[i] = overlap.fit(shapes[i], templates[choice[i]]);
      if (std::isnan(fits.distance[i])) continue;
      fits.reflected[i] = overlap.reflected() ? 1 : 0;
      overlap.place(shapes[i], out);
    }
  });
  return fits;
}

std::vector<Index> best_swaps(ShapesView shapes, ShapesView templates,
                              std::span<const Index> choice, const Execution& execution) {
  check_choice(shapes, templates, choice);
  std::vector<Index> pairs(2 * shapes.n, -1);
  const double flops = 10 * ShapeSpace{shapes.k, shapes.m, kEitherHand}.flops();
  Runner(execution).parallel_ranges(shapes.n, flops, [&](Index begin, Index end) {
    Overlap overlap(shapes.k, shapes.m, kEitherHand);
    for (Index i = begin; i < end; ++i) {
      const double distance = overlap.fit(shapes[i], templates[choice[i]]);
      if (std::isnan(distance)) continue;
      std::tie(pairs[2 * i], pairs[2 * i + 1]) = overlap.best_swap(distance);
    }
  });
  return pairs;
}

}  // namespace kendall_ext
