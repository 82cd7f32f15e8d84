#include "stats/geodesic_subspace.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/horizontal.hpp"

namespace kendall_ext {
namespace {

constexpr int kMostAlternations = 500;
constexpr double kSettled = 3e-14;  // A change of b that is rounding error.

/// out = Σₗ weights[l]·matrices[l]
void combine(const double* weights, const double* matrices, Index count, Index area, double* out) {
  std::fill_n(out, area, 0.0);
  for (Index l = 0; l < count; ++l) add_scaled(weights[l], matrices + l * area, area, out);
}

/// Keeps the symmetric (sign 1) or antisymmetric (sign −1) part.
void keep_part(double sign, Index m, double* a) {
  for (Index p = 0; p < m; ++p) {
    for (Index q = 0; q <= p; ++q) {
      a[p * m + q] = 0.5 * (a[p * m + q] + sign * a[q * m + p]);
      a[q * m + p] = sign * a[p * m + q];
    }
  }
}

/// Solves ½(SΩ + ΩS) − Σₗ Kₗ⟨Kₗ,Ω⟩ = residual for antisymmetric Ω by conjugate gradients. The
/// left side is minus the Hessian of ½‖b‖² over turns; it stops at a direction that is not
/// curved that way, and then returns false.
bool solve_turn(const double* symmetric, const double* skews, Index count, Index m,
                double* residual, double* solution) {
  const Index area = m * m;
  Square direction;
  Square image;
  std::fill_n(solution, area, 0.0);
  std::copy_n(residual, area, direction.data());
  double left = inner(residual, residual, area);
  const double enough = 1e-26 * left;
  for (Index step = 0; step < m * (m - 1) && left > enough; ++step) {
    times_square(symmetric, direction.data(), m, m, image.data());
    keep_part(-1, m, image.data());
    for (const double* skew = skews; skew < skews + count * area; skew += area) {
      add_scaled(-inner(skew, direction.data(), area), skew, area, image.data());
    }
    const double curvature = inner(direction.data(), image.data(), area);
    if (!(curvature > 1e-12 * inner(direction.data(), direction.data(), area))) return false;
    add_scaled(left / curvature, direction.data(), area, solution);
    add_scaled(-left / curvature, image.data(), area, residual);
    const double before = left;
    left = inner(residual, residual, area);
    rescale(left / before, area, direction.data());
    add_scaled(1, residual, area, direction.data());
  }
  return true;
}

/// With Nₗ = RᵀWᵀBₗ, writes their antisymmetric parts Kₗ and the symmetric part S of Σₗ bₗNₗ.
void split_turned(const double* matrices, const double* turn, const double* b, Index count, Index m,
                  double* skews, double* symmetric) {
  const Index area = m * m;
  for (Index l = 0; l < count; ++l)
    cross_product(turn, matrices + l * area, m, m, skews + l * area);
  combine(b, skews, count, area, symmetric);
  keep_part(1, m, symmetric);
  for (Index l = 0; l < count; ++l) keep_part(-1, m, skews + l * area);
}

/// Writes a matrix whose nearest turn is Newton's step from `turn`, if ‖b‖ is concave there.
bool newton_turn(const double* matrices, const double* turn, const double* b, Index count, Index m,
                 double* out) {
  constexpr double kLongest = 0.3;
  const Index area = m * m;
  std::vector<double> skews(count * area);
  Square symmetric;
  Square gradient;
  Square step;
  split_turned(matrices, turn, b, count, m, skews.data(), symmetric.data());
  combine(b, skews.data(), count, area, gradient.data());
  if (!solve_turn(symmetric.data(), skews.data(), count, m, gradient.data(), step.data()))
    return false;
  rescale(kLongest / std::max(kLongest, length(step.data(), area)), area, step.data());
  std::copy_n(turn, area, out);
  add_times_square(turn, step.data(), m, m, out);
  return true;
}

}  // namespace

/// The work on at most kBatch specimens.
struct GeodesicSubspace::Batch {
  Index first;
  Index count;
  Index width;    ///< The length of b.
  double* b;      ///< (count, width)
  double* turns;  ///< (count, m, m): R.
  double* faces;  ///< (count, m, m): the turn that makes μ face the nearest point.
  double* work;   ///< (count, m, m)
};

GeodesicSubspace::GeodesicSubspace(ShapesView shapes, const double* mean, Index capacity,
                                   Equivalence equivalence, Runner& runner)
    : runner_(runner),
      shapes_(shapes, "X", equivalence, runner),
      mean_(mean),
      near_cosine_(std::cos(0.5 * Horizontal(mean, shapes.k, shapes.m).thickness())),
      m_(shapes.m),
      area_(m_ * m_),
      stride_((capacity + 1) * area_),
      crosses_(shapes.n * stride_),
      mean_crosses_(stride_),
      turns_(shapes.n * area_) {
  shapes_.align_to(mean, runner);
  cross_product(mean, mean, shapes.k, m_, mean_crosses_.data());
  const auto flops = static_cast<double>(4 * shapes.k * area_);
  runner.parallel_ranges(shapes.n, flops, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      cross_product(shapes_[i], mean, shapes.k, m_, &crosses_[i * stride_]);
      set_identity(m_, &turns_[i * area_]);
    }
  });
}

/// The turns R that maximise ⟨R, matrix⟩.
void GeodesicSubspace::best_turns(const double* matrices, Index count, double* out) const {
  Square identity;
  set_identity(m_, identity.data());
  simd::routines().rotations({m_, m_, matrices, area_, identity.data(), 0, count},
                             shapes_.space().equivalence.allow_reflection, out);
}

/// Alternates between the best b for R and the best R for b, each of which comes nearer.
/// Where that is slow, Newton's steps take over. It starts from the turns in batch.faces.
void GeodesicSubspace::approach(const Batch& batch, std::array<bool, kBatch> settled) const {
  constexpr int kPlainSteps = 4;  // At the start, and after a Newton step that failed.
  std::array<int, kBatch> plain_left{};
  plain_left.fill(kPlainSteps);
  std::vector<double> next(batch.width);
  std::fill_n(batch.b, batch.count * batch.width, 0.0);
  std::fill_n(batch.work, batch.count * area_, 0.0);
  for (int step = 0; step < kMostAlternations; ++step) {
    bool all_settled = true;
    for (Index i = 0; i < batch.count; ++i) {
      if (settled[i]) continue;  // So that no result depends on the others in its batch.
      const double* matrices = crosses(batch.first + i);
      double* b = batch.b + i * batch.width;
      double* turn = batch.turns + i * area_;
      double* work = batch.work + i * area_;
      double change = 0;
      double gain = 0;
      for (Index l = 0; l < batch.width; ++l) {
        next[l] = inner(matrices + l * area_, batch.faces + i * area_, area_);
        change = std::max(change, std::abs(next[l] - b[l]));
        gain += (next[l] - b[l]) * (next[l] + b[l]);
      }
      if (gain < -kSettled) {
        plain_left[i] = kPlainSteps;
      } else {
        std::copy_n(batch.faces + i * area_, area_, turn);
        std::copy(next.begin(), next.end(), b);
      }
      settled[i] = change < kSettled;
      if (settled[i]) continue;
      all_settled = false;
      if (plain_left[i] == 0 && newton_turn(matrices, turn, b, batch.width, m_, work)) continue;
      plain_left[i] = (plain_left[i] == 0 ? kPlainSteps : plain_left[i]) - 1;
      combine(b, matrices, batch.width, area_, work);
    }
    if (all_settled) break;
    best_turns(batch.work, batch.count, batch.faces);
    if (step % 16 == 15) runner_.checkpoint();
  }
}

/// A remote shape can have several locally nearest points. Searches for those again from its
/// logarithm and from far out on both sides of the newest direction, and keeps the nearest.
void GeodesicSubspace::restart(const Batch& batch, double* scratch) const {
  if (m_ <= 2 && !shapes_.space().equivalence.allow_reflection)
    return;  // Then it is an eigenproblem.
  std::array<bool, kBatch> near{};
  near.fill(true);
  for (Index i = 0; i < batch.count; ++i) {
    near[i] = inner(shapes_[batch.first + i], mean_, shapes_.space().size()) > near_cosine_;
  }
  if (std::find(near.begin(), near.end(), false) == near.end()) return;
  const Index width = batch.width;
  Batch other = batch;
  other.b = scratch;
  other.turns = scratch + kBatch * width;
  for (const double side : {0.0, -1.5, 1.5}) {
    for (Index i = 0; i < batch.count; ++i) {
      const double* matrices = crosses(batch.first + i);
      std::copy_n(matrices, area_, batch.work + i * area_);
      add_scaled(side, matrices + (width - 1) * area_, area_, batch.work + i * area_);
    }
    best_turns(batch.work, batch.count, batch.faces);
    approach(other, near);
    for (Index i = 0; i < batch.count; ++i) {
      double* b = batch.b + i * width;
      if (near[i] || length(other.b + i * width, width) < length(b, width) + 1e-9) continue;
      std::copy_n(other.b + i * width, width, b);
      std::copy_n(other.turns + i * area_, area_, batch.turns + i * area_);
    }
  }
}

void GeodesicSubspace::find_nearest(const Batch& batch, double* scratch) const {
  std::copy_n(&turns_[batch.first * area_], batch.count * area_, batch.faces);
  approach(batch, {});
  restart(batch, scratch);
  for (Index i = 0; i < batch.count; ++i) {
    combine(batch.b + i * batch.width, mean_crosses_.data(), batch.width, area_,
            batch.work + i * area_);
  }
  best_turns(batch.work, batch.count, batch.faces);
}

/// The squared distance of a nearest point from μ. Writes its derivatives with respect to b, and
/// adds to `pull_on_mean` the P for which μP is its direct derivative by the last direction.
double GeodesicSubspace::measure(const Batch& batch, Index i, double* slopes,
                                 double* pull_on_mean) const {
  const double* b = batch.b + i * batch.width;
  const double* face = batch.faces + i * area_;
  const double across = length(b + 1, batch.width - 1);
  const double squared = b[0] * b[0] + across * across;
  const double norm = std::sqrt(squared);
  const double facing = inner(batch.work + i * area_, face, area_);
  if (facing <= b[0] + 1e-12) {
    const double angle = std::atan2(across, b[0]);
    std::fill_n(slopes, batch.width, 0.0);
    if (across < 1e-150) return angle * angle;
    slopes[0] = -2 * angle * across / squared;
    add_scaled(2 * angle * b[0] / (across * squared), b + 1, batch.width - 1, slopes + 1);
    return angle * angle;
  }
  // The point lies past the cut locus: a shorter path than the one in the subspace leads to it.
  const double cosine = std::min(facing / norm, 1 - 1e-16);
  const double angle = std::acos(cosine);
  const double factor = -2 * angle / (std::sin(angle) * norm);
  for (Index l = 0; l < batch.width; ++l) {
    slopes[l] = factor * (inner(&mean_crosses_[l * area_], face, area_) - cosine * b[l] / norm);
  }
  add_scaled(factor * b[batch.width - 1], face, area_, pull_on_mean);
  return angle * angle;
}

/// Writes the F for which W·F is the derivative through b by the last direction. R moves with the
/// direction, which one adjoint solve accounts for.
void GeodesicSubspace::differentiate(const Batch& batch, Index i, const double* slopes,
                                     double* skews, double* factor) const {
  const double* b = batch.b + i * batch.width;
  const double* turn = batch.turns + i * area_;
  const Index last = batch.width - 1;
  Square symmetric;
  split_turned(crosses(batch.first + i), turn, b, batch.width, m_, skews, symmetric.data());
  Square residual;
  Square adjoint;
  combine(slopes, skews, batch.width, area_, residual.data());
  solve_turn(symmetric.data(), skews, batch.width, m_, residual.data(), adjoint.data());
  const double diagonal = slopes[last] + inner(adjoint.data(), skews + last * area_, area_);
  rescale(b[last], area_, adjoint.data());
  for (Index p = 0; p < m_; ++p) adjoint[p * m_ + p] += diagonal;
  times_square(turn, adjoint.data(), m_, m_, factor);
}

/// Returns the gradient followed by the sum. With `keep` it records the turns, and skips the first.
std::vector<double> GeodesicSubspace::pass(const double* direction, bool keep) {
  const Index k = shapes_.space().k;
  const Index size = k * m_;
  const Index width = n_directions_ + 2;
  const Index newest = (width - 1) * area_;
  cross_product(mean_, direction, k, m_, &mean_crosses_[newest]);
  const auto add_batch = [&](Index first, Index count, double* sums, double* scratch) {
    double* squares = scratch + kBatch * width;
    const Batch batch{first,
                      count,
                      width,
                      scratch,
                      squares,
                      squares + kBatch * area_,
                      squares + 2 * kBatch * area_};
    double* slopes = squares + 3 * kBatch * area_;
    for (Index i = first; i < first + count; ++i) {
      cross_product(shapes_[i], direction, k, m_, &crosses_[i * stride_ + newest]);
    }
    find_nearest(batch, slopes);
    Square pull_on_mean{};
    Square factor;
    for (Index i = 0; i < count; ++i) {
      sums[size] += measure(batch, i, slopes, pull_on_mean.data());
      if (keep) continue;
      differentiate(batch, i, slopes, slopes + width, factor.data());
      add_times_square(shapes_[first + i], factor.data(), k, m_, sums);
    }
    add_times_square(mean_, pull_on_mean.data(), k, m_, sums);
    if (keep) std::copy_n(batch.turns, count * area_, &turns_[first * area_]);
  };
  const double flops =
      shapes_.space().flops() + static_cast<double>((600 * m_ + 50 * width) * area_);
  const Index scratch_size = kBatch * (2 * width + 4 * area_) + width * (1 + area_);
  return sum_batches(shapes_.n(), flops, size + 1, scratch_size, runner_, add_batch);
}

double GeodesicSubspace::trial(const double* direction, std::vector<double>& gradient) {
  gradient = pass(direction, false);
  const double sum = gradient.back();
  gradient.pop_back();
  return sum;
}

double GeodesicSubspace::add(const double* direction) {
  const double sum = pass(direction, true).back();
  ++n_directions_;
  return sum;
}

void GeodesicSubspace::scores(double* out) const {
  for (Index i = 0; i < shapes_.n(); ++i, out += n_directions_) {
    const double* turn = &turns_[i * area_];
    for (Index l = 0; l < n_directions_; ++l) {
      out[l] = inner(crosses(i) + (l + 1) * area_, turn, area_);
    }
    const double across = length(out, n_directions_);
    const double angle = std::atan2(across, inner(crosses(i), turn, area_));
    if (across > 0) rescale(angle / across, n_directions_, out);
  }
}

}  // namespace kendall_ext
