#include "kendall_ext/sliding.hpp"

#include <algorithm>
#include <optional>

#include "geometry/mean.hpp"
#include "morphometrics/sliding_steps.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

/// This many specimens in one product hide the time that it takes to read a large matrix.
constexpr Index kMostInBatch = 16;

/// About how many products a specimen takes, for Runner.
constexpr double kProductsEach = 50;

void check_options(const SlidingOptions& options) {
  check_positive(options.tol, "tol");
  if (options.max_iter < 1) fail("max_iter must be at least 1, got ", options.max_iter, ".");
}

void check_meshes(std::span<const MeshView> meshes, ShapesView shapes) {
  if (meshes.empty()) return;
  if (std::ssize(meshes) != shapes.n) {
    fail("meshes has ", meshes.size(), " meshes, but X has ", shapes.n, " specimens.");
  }
  if (shapes.m != 3) fail("meshes need landmarks in 3 dimensions, got ", shapes.m, ".");
}

/// Calls task(begin, end) on batches of n specimens, equally many for each thread.
void for_batches(Index n, double flops, Runner& runner, Callback<Index, Index> task) {
  const Index count = std::min(n, round_up(ceil_div(n, kMostInBatch), runner.n_threads()));
  runner.parallel_for(count, kProductsEach * flops * static_cast<double>(ceil_div(n, count)),
                      [&](Index i, int) { task(i * n / count, (i + 1) * n / count); });
}

std::vector<SlidingSpecimen> specimens_of(const SlidingLayout& layout, ShapesView shapes,
                                          std::span<const MeshView> meshes, Index begin, Index end,
                                          Runner& runner) {
  std::vector<std::optional<SlidingSpecimen>> built(end - begin);
  const double flops =
      (layout.surface.empty() && meshes.empty() ? 200.0 : 1e4) * static_cast<double>(layout.k);
  runner.parallel_for(end - begin, flops, [&](Index i, int) {
    built[i].emplace(layout, shapes, begin + i, meshes.empty() ? nullptr : &meshes[begin + i]);
  });
  std::vector<SlidingSpecimen> specimens;
  specimens.reserve(built.size());
  for (auto& specimen : built) {
    if (specimen) specimens.push_back(std::move(*specimen));
  }
  return specimens;
}

/// The mean of the specimens as they are now, less their mean slide along the curves and surface.
/// The criterion barely resists a slide that the mean shares, so otherwise all points would drift.
std::vector<double> next_mean(std::span<const SlidingSpecimen> specimens,
                              const SlidingEnergy& energy, Runner& runner) {
  const SlidingLayout& layout = energy.layout();
  const ShapeSpace& space = energy.space();
  const Index size = space.size();
  const Index m = layout.m;
  const Index count = std::ssize(layout.sliders);
  const Index on_curves = count - std::ssize(layout.surface);
  // After the shapes come, for each slider, its slides and the m rows of its Σ
  // directionᵀ·direction.
  const Index each = m + m * m;
  const auto add = [&](Index first, Index batch, double* sums, double* shape) {
    for (const SlidingSpecimen& specimen : specimens.subspan(first, batch)) {
      const Superimposition pose = specimen.superimpose(space, energy.mean(), shape);
      add_scaled(1, shape, size, sums);
      for (Index s = 0; s < count; ++s) {
        double* own = sums + size + s * each;
        const auto add_row = [&](Index row, Point3 value) {
          (Point3::load(own + row * m, m) + value).store(own + row * m, m);
        };
        const Point3 direction = pose.turn(specimen.direction(s));
        add_row(0, pose.scale * pose.turn(specimen.slide(s)));
        add_row(1, direction.x * direction);
        add_row(2, direction.y * direction);
        if (m == 3) add_row(3, direction.z * direction);
      }
    }
  };
  const Index n = std::ssize(specimens);
  std::vector<double> mean =
      sum_batches(n, 3 * space.flops(), size + count * each, size, runner, add);
  for (Index s = 0; s < count; ++s) {
    const double* slide = &mean[size + s * each];
    for (Index c = 0; c < m; ++c) {
      const double along = inner(slide + (c + 1) * m, slide, m) / static_cast<double>(n);
      mean[layout.sliders[s] * m + c] -= s < on_curves ? along : slide[c] - along;
    }
  }
  mean.resize(size);
  centre(layout.k, m, mean.data());
  rescale(1 / length(mean.data(), size), size, mean.data());
  space.align(energy.mean(), 0, mean.data(), 1, mean.data());
  return mean;
}

/// Shortens the mean's updates by half whenever one turns back on the last (Kesten's rule).
///
/// A point near a corner of its curve can jump between two places as the mean moves, and the mean
/// would then alternate for ever. With shorter updates it settles between the two.
class Damping {
 public:
  /// Moves `next` back toward `mean`, which it faces, as far as the turns so far call for.
  void apply(const double* mean, std::vector<double>& next) {
    const Index size = std::ssize(next);
    std::vector<double> update = next;
    add_scaled(-1, mean, size, update.data());
    if (!last_.empty() && inner(update.data(), last_.data(), size) < 0) step_ /= 2;
    add_scaled(step_ - 1, update.data(), size, next.data());
    rescale(1 / length(next.data(), size), size, next.data());
    last_ = std::move(update);
  }

 private:
  double step_ = 1;
  std::vector<double> last_;
};

}  // namespace

SlidingMean sliding_mean(ShapesView shapes, const SlidingOptions& options,
                         std::span<const MeshView> meshes, const Execution& execution) {
  check_view(shapes, "X");
  check_options(options);
  check_meshes(meshes, shapes);
  const SlidingLayout layout(options, shapes.k, shapes.m);
  Runner runner(execution);
  SlidingMean result{mean_of(Preshapes(shapes, "X", equivalence_of(options), runner),
                             MeanKind::full_procrustes, {}, {}, runner)
                         .mean};
  if (layout.sliders.empty()) return {std::move(result.mean), 1, true};
  const double bytes_each = layout.surface.empty() ? 160 : 260;
  require_memory(bytes_each * static_cast<double>(shapes.n * shapes.k), "Sliding these specimens");
  std::vector<SlidingSpecimen> specimens =
      specimens_of(layout, shapes, meshes, 0, shapes.n, runner);
  double share = 1;  // Of the progress. Each pass takes half of what is left.
  Damping damping;
  while (!result.converged && result.n_iter < options.max_iter) {
    const SlidingEnergy energy(layout, options, result.mean, runner);
    share /= 2;
    std::atomic<bool> settled = true;
    for_batches(shapes.n, energy.flops(), runner, [&](Index begin, Index end) {
      const auto batch = std::span(specimens).subspan(begin, end - begin);
      for (const bool converged : relax(batch, energy, options.tol, runner)) {
        if (!converged) settled = false;
      }
      runner.advance(share * static_cast<double>(end - begin) / static_cast<double>(shapes.n));
    });
    result.mean = next_mean(specimens, energy, runner);
    damping.apply(energy.mean(), result.mean);
    const double change = arc_between(result.mean.data(), energy.mean(), energy.space().size());
    result.converged = settled && change <= options.tol;
    ++result.n_iter;
  }
  return result;
}

struct Slider::State {
  SlidingLayout layout;
  double tol;
  std::optional<SlidingEnergy> energy;  // None if nothing slides.
};

Slider::Slider(ShapesView mean, const SlidingOptions& options, const Execution& execution) {
  const Normalizer normalize(mean, "mean", false);
  if (mean.n != 1) fail("mean must be one shape, got ", mean.n, ".");
  check_options(options);
  std::vector<double> preshape(normalize.size());
  normalize(0, preshape.data());
  auto state = std::make_shared<State>(State{{options, mean.k, mean.m}, options.tol, {}});
  Runner runner(execution);
  if (!state->layout.sliders.empty()) {
    state->energy.emplace(state->layout, options, std::move(preshape), runner);
  }
  state_ = std::move(state);
}

std::vector<Index> Slider::slide(ShapesView shapes, std::span<double> out,
                                 std::span<const MeshView> meshes,
                                 const Execution& execution) const {
  const SlidingLayout& layout = state_->layout;
  const Index size = layout.k * layout.m;
  check_view(shapes, "X");
  check_layout(shapes, "X", layout.k, layout.m, "the mean");
  check_meshes(meshes, shapes);
  check_size(out.size(), shapes.n * size, "out");
  Runner runner(execution);
  if (out.data() != shapes.data) std::copy_n(shapes.data, out.size(), out.data());
  const std::optional<SlidingEnergy>& energy = state_->energy;
  if (!energy) {
    const Preshapes checked(shapes, "X", {}, runner);
    return {};
  }
  std::vector<char> converged(shapes.n);
  for_batches(shapes.n, energy->flops(), runner, [&](Index begin, Index end) {
    std::vector<SlidingSpecimen> batch = specimens_of(layout, shapes, meshes, begin, end, runner);
    std::ranges::copy(relax(batch, *energy, state_->tol, runner), &converged[begin]);
    for (Index i = begin; i < end; ++i) batch[i - begin].finish(&out[i * size]);
    runner.advance(static_cast<double>(end - begin) / static_cast<double>(shapes.n));
  });
  std::vector<Index> unconverged;
  for (Index i = 0; i < shapes.n; ++i) {
    if (!converged[i]) unconverged.push_back(i);
  }
  return unconverged;
}

}  // namespace kendall_ext
