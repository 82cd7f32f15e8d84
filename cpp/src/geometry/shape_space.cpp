#include "geometry/shape_space.hpp"

#include <algorithm>
#include <cmath>

#include "support/checks.hpp"

namespace kendall_ext {
namespace {

/// A unit tangent vector that moves the landmark nearest to the centroid, for m = 1.
void any_direction(const double* base, Index k, double* out) {
  if (k == 2) {
    fail("No path joins the two shapes of 2 landmarks on a line; set allow_reflection.");
  }
  const auto nearer = [](double a, double b) { return std::abs(a) < std::abs(b); };
  std::fill_n(out, k, -1 / static_cast<double>(k));
  out[std::min_element(base, base + k, nearer) - base] += 1;
  remove_along(base, k, out);
  rescale(1 / length(out, k), k, out);
}

}  // namespace

Index ShapeSpace::dimension() const {
  const Index spanned = std::min(m, k - 1);
  return (k - 1) * spanned - 1 - spanned * (spanned - 1) / 2;
}

void ShapeSpace::align(const double* target, Index target_step, const double* preshapes,
                       Index count, double* out, double* rotations) const {
  std::array<double, kBatch * kMaxDim * kMaxDim> local;
  for (Index first = 0; first < count; first += kBatch) {
    const Index batch = std::min(kBatch, count - first);
    const double* w = preshapes + first * size();
    double* turns = rotations ? rotations + first * m * m : local.data();
    simd::routines().rotations({k, m, target + first * target_step, target_step, w, size(), batch},
                               equivalence.allow_reflection, turns);
    for (Index i = 0; i < batch; ++i) {
      times_square(w + i * size(), turns + i * m * m, k, m, out + (first + i) * size());
    }
  }
}

double ShapeSpace::log(const double* base, double* aligned) const {
  const double cosine = remove_along(base, size(), aligned);
  const bool far = m == 1 && cosine < 0;
  if (far) {
    // Near the opposite shape a short remainder is stretched to length π, rounding errors too.
    centre(k, m, aligned);
    remove_along(base, size(), aligned);
  }
  const double sine = length(aligned, size());
  const double angle = std::atan2(sine, cosine);
  if (far && sine < 1e-15) {
    any_direction(base, k, aligned);
    rescale(angle, size(), aligned);
  } else if (sine > 0) {
    rescale(angle / sine, size(), aligned);
  }
  return angle;
}

void ShapeSpace::exp(const double* base, double* vector) const {
  const double angle = length(vector, size());
  const double across = angle > 0 ? std::sin(angle) / angle : 1;
  const double along = std::cos(angle);
  for (Index i = 0; i < size(); ++i) vector[i] = along * base[i] + across * vector[i];
}

double arc_between(const double* a, const double* b, Index size) {
  double minus = 0;
  double plus = 0;
  for (Index i = 0; i < size; ++i) {
    minus += (a[i] - b[i]) * (a[i] - b[i]);
    plus += (a[i] + b[i]) * (a[i] + b[i]);
  }
  return 2 * std::atan2(std::sqrt(minus), std::sqrt(plus));
}

Preshapes::Preshapes(ShapesView shapes, std::string_view name, Equivalence equivalence,
                     Runner& runner)
    : space_{shapes.k, shapes.m, equivalence} {
  const Normalizer normalize(shapes, name, false);
  values_ = Buffer(shapes.n * space_.size());
  sizes_.resize(shapes.n);
  runner.parallel_ranges(shapes.n, normalize.flops(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) sizes_[i] = normalize(i, (*this)[i]);
  });
}

void Preshapes::align_to(const double* target, Runner& runner) {
  runner.parallel_ranges(n(), space_.flops(), [&](Index begin, Index end) {
    space_.align(target, 0, (*this)[begin], end - begin, (*this)[begin]);
  });
}

double Preshapes::to_tangent(const double* base, Runner& runner) {
  const auto convert = [&](Index first, Index count, double* sum, double*) {
    space_.align(base, 0, (*this)[first], count, (*this)[first]);
    for (Index i = first; i < first + count; ++i) {
      const double distance = space_.log(base, (*this)[i]);
      *sum += distance * distance;
    }
  };
  return sum_batches(n(), space_.flops(), 1, 0, runner, convert)[0];
}

std::vector<double> sum_batches(Index n, double flops, Index width, Index scratch_size,
                                Runner& runner, Callback<Index, Index, double*, double*> add) {
  constexpr Index kMostBlocks = 64;
  const Index step =
      round_up(std::max(static_cast<Index>(2e5 / flops) + 1, ceil_div(n, kMostBlocks)), kBatch);
  const Index n_blocks = ceil_div(n, step);
  std::vector<std::vector<double>> sums(n_blocks);
  std::vector<Buffer> scratch(runner.n_threads());
  runner.parallel_for(n_blocks, flops * static_cast<double>(step), [&](Index block, int thread) {
    if (scratch[thread].size() < scratch_size) scratch[thread] = Buffer(scratch_size);
    sums[block].resize(width);
    const Index end = std::min(n, (block + 1) * step);
    for (Index first = block * step; first < end; first += kBatch) {
      add(first, std::min(kBatch, end - first), sums[block].data(), scratch[thread].data());
      runner.checkpoint();
    }
  });
  for (Index block = 1; block < n_blocks; ++block) {
    add_scaled(1, sums[block].data(), width, sums[0].data());
  }
  return std::move(sums[0]);
}

}  // namespace kendall_ext
