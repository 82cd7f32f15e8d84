#include "morphometrics/sliding_steps.hpp"

#include <algorithm>
#include <cmath>

namespace kendall_ext {
namespace {

constexpr int kMostSteps = 500;      // Most specimens need under 10.
constexpr int kMostGradients = 100;  // Conjugate gradients in one step; most need under 10.

// The relative error to which a step is solved. The next step mends it, so it can be large where
// products are dear. Without them it is small, since the slowest slides show late.
constexpr double kBendingAccuracy = 0.15;
constexpr double kProcrustesAccuracy = 1e-3;

/// The first limit on a point's step, in root mean square radii. A tangent of this length leaves a
/// sphere by half a per cent.
constexpr double kLongestStep = 0.1;

/// How that limit recovers while steps agree. A search that outlasts kFreeSteps is wandering in
/// noise, and from then on the limit only shrinks.
constexpr double kRegrowth = 1.2;
constexpr int kFreeSteps = 100;
constexpr double kShrinkage = 0.99;

/// The most by which a step is stretched where successive ones point the same way.
constexpr double kMostRelaxation = 4;

/// The search of one specimen. Its vectors are row-major (k, m), in the frame of the mean.
class Search {
 public:
  Search(SlidingSpecimen& specimen, const SlidingEnergy& energy, double tol)
      : specimen_(specimen),
        energy_(energy),
        layout_(energy.layout()),
        size_(energy.space().size()),
        tol_(tol),
        limit_(first_limit()),
        step_(size_),
        last_step_(size_),
        residual_(size_),
        search_(size_),
        guess_(size_),
        product_(size_),
        directions_(layout_.sliders.size()),
        blocked_(layout_.sliders.size()) {}

  [[nodiscard]] bool converged() const { return converged_; }

  /// Superimposes the specimen. A is then applied to it.
  SlidingEnergy::Operand begin_step() {
    pose_ = specimen_.superimpose(energy_.space(), energy_.mean(), search_.data());
    add_scaled(-1, energy_.mean(), size_,
               search_.data());  // A ignores the mean; this saves digits.
    for (Index s = 0; s < std::ssize(directions_); ++s) {
      directions_[s] = pose_.turn(specimen_.direction(s));
    }
    return to_apply();
  }

  /// Starts the conjugate gradients. A blocked slider is held while its force points at the block.
  void take_gradient() {
    held_.clear();
    for (Index s = 0; s < std::ssize(blocked_); ++s) {
      if (squared(blocked_[s]) == 0) continue;
      const Point3 gradient = Point3::load(&product_[layout_.sliders[s] * layout_.m], layout_.m);
      if (dot(gradient, pose_.turn(blocked_[s])) < 0) held_.push_back(s);
    }
    std::ranges::fill(step_, 0.0);
    std::ranges::fill(search_, 0.0);
    std::ranges::fill(residual_, 0.0);
    restrict(product_, guess_);
    add_scaled(-1, guess_.data(), size_, residual_.data());
    progress_ = 0;
  }

  SlidingEnergy::Operand to_precondition() {
    return {residual_.data(), product_.data(), directions_.data()};
  }

  /// Chooses the next direction, or returns false if the step is solved well enough.
  bool next_direction() {
    restrict(product_, guess_);
    const double accuracy = energy_.bends() ? kBendingAccuracy : kProcrustesAccuracy;
    const double error = length(guess_.data(), size_);
    const double progress = inner(residual_.data(), guess_.data(), size_);
    if (!(progress > 0) || error <= accuracy * length(step_.data(), size_)) return false;
    const double keep = progress_ > 0 ? progress / progress_ : 0;
    for (Index i = 0; i < size_; ++i) search_[i] = guess_[i] + keep * search_[i];
    progress_ = progress;
    return true;
  }

  SlidingEnergy::Operand to_apply() {
    return {search_.data(), product_.data(), directions_.data()};
  }

  /// Minimises along the direction.
  void descend() {
    restrict(product_, guess_);
    add_scaled(energy_.damping(), search_.data(), size_, guess_.data());
    const double curvature = inner(search_.data(), guess_.data(), size_);
    if (!(curvature > 0)) return;
    add_scaled(progress_ / curvature, search_.data(), size_, step_.data());
    add_scaled(-progress_ / curvature, guess_.data(), size_, residual_.data());
  }

  /// Takes the step, and notes whether it was the last.
  void end_step() {
    const Index m = layout_.m;
    double longest = 0;
    for (const Index j : layout_.sliders) {
      longest = std::max(longest, squared(Point3::load(&step_[j * m], m)));
    }
    const double share = step_share(std::sqrt(longest));
    kept_.clear();
    for (const Index s : held_) kept_.push_back(blocked_[s]);
    for (Index s = 0; s < std::ssize(blocked_); ++s) {
      const Point3 step = Point3::load(&step_[layout_.sliders[s] * m], m);
      blocked_[s] = (share / pose_.scale) * pose_.turn_back(step);
    }
    specimen_.move(blocked_);
    for (std::size_t h = 0; h < held_.size(); ++h) blocked_[held_[h]] = kept_[h];
    converged_ = share * length(step_.data(), size_) <= tol_;
    std::swap(step_, last_step_);
    last_share_ = share;
    ++n_steps_;
  }

 private:
  [[nodiscard]] double first_limit() const {
    return kLongestStep / std::sqrt(static_cast<double>(layout_.k));
  }

  /// How much of the step to take. Gauss–Newton ignores that curves and surfaces bend, so its steps
  /// can be too long or too short, and Aitken's relaxation corrects that from the last two. A limit
  /// on the length halves whenever they swing back without shrinking, which ends any cycle.
  double step_share(double longest) {
    double share = 1;
    if (last_share_ > 0) {
      const double before = inner(last_step_.data(), last_step_.data(), size_);
      const double both = inner(last_step_.data(), step_.data(), size_);
      const double now = inner(step_.data(), step_.data(), size_);
      if (both < before) share = last_share_ * (before - both) / (before - 2 * both + now);
      share = std::clamp(share, last_share_ / 4, kMostRelaxation);
      if (both < 0 && 4 * now > before) {
        limit_ = std::min(limit_, last_longest_) / 2;
      } else if (n_steps_ > kFreeSteps) {
        limit_ *= kShrinkage;
      } else if (both > 0) {
        limit_ = std::min(kRegrowth * limit_, first_limit());
      }
    }
    if (share * longest > limit_) share = limit_ / longest;
    last_longest_ = share * longest;
    return share;
  }

  /// Writes the part of a field along which the sliders can move. Other rows of `out` stay zero.
  void restrict(const std::vector<double>& field, std::vector<double>& out) const {
    const Index m = layout_.m;
    const Index count = std::ssize(directions_);
    const Index on_curves = count - std::ssize(layout_.surface);
    for (Index s = 0; s < count; ++s) {
      const Index at = layout_.sliders[s] * m;
      const Point3 vector = Point3::load(&field[at], m);
      const Point3 along = dot(vector, directions_[s]) * directions_[s];
      (s < on_curves ? along : vector - along).store(&out[at], m);
    }
    for (const Index s : held_) Point3{}.store(&out[layout_.sliders[s] * m], m);
  }

  SlidingSpecimen& specimen_;
  const SlidingEnergy& energy_;
  const SlidingLayout& layout_;
  Index size_;
  double tol_;
  double limit_;
  Superimposition pose_;
  std::vector<double> step_;
  std::vector<double> last_step_;
  std::vector<double> residual_;
  std::vector<double> search_;
  std::vector<double> guess_;
  std::vector<double> product_;
  std::vector<Point3> directions_;
  std::vector<Point3> blocked_;  // In the specimen's frame.
  std::vector<Index> held_;
  std::vector<Point3> kept_;
  double progress_ = 0;  // The residual's squared norm under the preconditioner.
  double last_share_ = 0;
  double last_longest_ = 0;
  int n_steps_ = 0;
  bool converged_ = false;
};

}  // namespace

std::vector<bool> relax(std::span<SlidingSpecimen> batch, const SlidingEnergy& energy, double tol,
                        Runner& runner) {
  std::vector<Search> searches;
  searches.reserve(batch.size());
  std::vector<Search*> moving;
  moving.reserve(batch.size());
  for (SlidingSpecimen& specimen : batch) {
    moving.push_back(&searches.emplace_back(specimen, energy, tol));
  }
  Buffer scratch;
  std::vector<SlidingEnergy::Operand> operands;
  const auto gather = [&](const std::vector<Search*>& from, auto operand) -> const auto& {
    operands.clear();
    for (Search* search : from) operands.push_back((search->*operand)());
    return operands;
  };
  for (int step = 0; step < kMostSteps && !moving.empty(); ++step) {
    energy.apply(gather(moving, &Search::begin_step), scratch, runner);
    for (Search* search : moving) search->take_gradient();
    std::vector<Search*> solving = moving;
    for (int gradient = 0; gradient < kMostGradients; ++gradient) {
      energy.precondition(gather(solving, &Search::to_precondition), scratch, runner);
      std::erase_if(solving, [](Search* search) { return !search->next_direction(); });
      if (solving.empty()) break;
      energy.apply(gather(solving, &Search::to_apply), scratch, runner);
      for (Search* search : solving) search->descend();
    }
    for (Search* search : moving) search->end_step();
    std::erase_if(moving, [](const Search* search) { return search->converged(); });
    runner.checkpoint();
  }
  std::vector<bool> converged;
  converged.reserve(batch.size());
  for (const Search& search : searches) converged.push_back(search.converged());
  return converged;
}

}  // namespace kendall_ext
