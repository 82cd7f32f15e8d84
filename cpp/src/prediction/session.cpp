#include "kendall_ext/session.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernel_methods/gaps.hpp"
#include "prediction/predictor.hpp"
#include "support/checks.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {
namespace {

constexpr Index kLongestWindow = 1'000'000;  // Nine hours at 30 frames a second.
// The memory that a frame needs is a smooth function of how many landmarks it lacks, so this
// multiple of what a few such numbers need covers the others.
constexpr std::size_t kMargin = 3;

Index window_of(const Classifier& model, const SessionOptions& options) {
  if (model.clip_length() == 0) return 1;
  const Index window = options.window.value_or(model.clip_length());
  if (window < 1 || window > kLongestWindow) {
    fail("window must be from 1 to ", kLongestWindow, " frames, got ", window, ".");
  }
  return window;
}

}  // namespace

class Session::Impl {
 public:
  Impl(const Classifier& model, const SessionOptions& options)
      : model_(model),
        size_(model.k() * model.m()),
        window_(window_of(model, options)),
        min_frames_(options.min_frames.value_or((window_ + 1) / 2)),
        scores_(model.n_scores()),
        probabilities_(model.has_probabilities() ? model.classes().size() : 0) {
    if (takes_clips() && (min_frames_ < 1 || min_frames_ > window_)) {
      fail("min_frames must be from 1 to the window of ", window_, ", got ", min_frames_, ".");
    }
    require_memory(64.0 * static_cast<double>(window_) * static_cast<double>(size_), "The window");
    frames_.resize(2 * window_ * size_);
    rehearse();
  }

  template <class Real>
  void push(std::span<const Real> frame) {
    check_size(frame.size(), size_, "The frame");
    double* slot = &frames_[next_ * size_];
    std::ranges::transform(frame, slot, [](Real x) {
      return std::isinf(x) ? std::numeric_limits<double>::quiet_NaN() : static_cast<double>(x);
    });
    std::copy_n(slot, size_, slot + window_ * size_);
    next_ = (next_ + 1) % window_;
    count_ = std::min(count_ + 1, window_);
  }

  void reset() { count_ = 0; }

  Answer answer() {
    const Arena::Use use(arena_);
    const ShapesView frames{&frames_[(next_ + window_ - count_) % window_ * size_], count_,
                            model_.k(), model_.m()};
    Answer result = screen(frames);
    if (!result) return result;
    const Outputs out{{&result.label, model_.classes().empty() ? 0U : 1U},
                      scores_,
                      probabilities_,
                      {&result.typicality, model_.has_typicality() ? 1U : 0U}};
    bool declined = false;
    try {
      model_.predictor_->answer(frames, {out, &declined}, serial_);
    } catch (const SpecimenError&) {
      declined = true;  // As when the visible landmarks coincide in every training shape.
    }
    if (declined) return {Status::too_few_landmarks, result.n_missing};
    result.scores = scores_;
    result.probabilities = probabilities_;
    return result;
  }

 private:
  [[nodiscard]] bool takes_clips() const { return model_.clip_length() > 0; }

  /// Whether the frames can be answered for. The model would say so by an exception, which
  /// allocates.
  [[nodiscard]] Answer screen(ShapesView frames) const {
    Scratch<char> seen(frames.k);
    Index detections = 0;
    for (Index i = 0; i < frames.n; ++i) {
      const Scratch<Index> visible = visible_landmarks(frames, i);
      const bool detected = !visible.empty() && !coincide(frames, i, visible);
      detections += detected ? 1 : 0;
      if (!detected && takes_clips()) continue;
      for (const Index j : visible) seen[j] = 1;
    }
    const Index n_missing = std::ranges::count(seen, 0);
    if (takes_clips() && detections < min_frames_) return {Status::too_few_frames, n_missing};
    if (detections == 0 || frames.k - n_missing < fewest_visible(frames.k, frames.m)) {
      return {Status::too_few_landmarks, n_missing};
    }
    return {n_missing > 0 && !model_.takes_gaps() ? Status::incomplete : Status::answered,
            n_missing};
  }

  /// Answers for made-up frames, from complete ones to the barest, to learn what memory they take.
  void rehearse() {
    const Index most =
        model_.takes_gaps() ? model_.k() - fewest_visible(model_.k(), model_.m()) : 0;
    const std::array<Index, 4> counts{0, std::min<Index>(1, most), most / 2, most};
    std::vector<double> frame(size_);
    for (const Index n_missing : std::span(counts).first(most > 0 ? counts.size() : 1)) {
      for (Index i = 0; i < window_; ++i) {
        for (Index j = 0; j < size_; ++j) {
          const auto position = static_cast<double>(i + j);
          frame[j] = j < n_missing * model_.m() ? std::nan("") : std::sin(position * position);
        }
        push<double>(frame);
      }
      // The first answer may spill to the heap, where memory is reused more tightly.
      for (int round = 0; round < 2; ++round) (void)answer();
    }
    arena_.reserve(kMargin);
    reset();
  }

  Classifier model_;
  Execution serial_{1};
  Index size_;
  Index window_;
  Index min_frames_;
  /// A ring of frames, and a copy of it behind, so that the window is always in one piece.
  std::vector<double> frames_;
  Index next_ = 0;
  Index count_ = 0;
  std::vector<double> scores_;
  std::vector<double> probabilities_;
  Arena arena_;
};

Session::Session(const Classifier& model, const SessionOptions& options)
    : impl_(std::make_unique<Impl>(model, options)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

void Session::push(std::span<const double> frame) { impl_->push(frame); }
void Session::push(std::span<const float> frame) { impl_->push(frame); }
void Session::reset() { impl_->reset(); }
Answer Session::answer() { return impl_->answer(); }

Answer Session::answer(std::span<const double> frame) {
  push(frame);
  return answer();
}

Answer Session::answer(std::span<const float> frame) {
  push(frame);
  return answer();
}

}  // namespace kendall_ext
