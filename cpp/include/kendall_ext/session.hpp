#pragma once
#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "kendall_ext/classifier.hpp"

namespace kendall_ext {

/// Whether a frame got an answer, and if not, why.
enum class Status {
  answered,
  /// Fewer than m + 1 landmarks are there, or than 3, or they coincide, or they are too nearly flat
  /// for an imputer to place the others.
  too_few_landmarks,
  incomplete,      ///< A landmark is missing, and the model takes no gaps.
  too_few_frames,  ///< The window of a model of clips has fewer detections than min_frames.
};

/// What a model says of one frame. Without an answer, only `status` and `n_missing` are set.
/// The spans belong to the session, and hold until its next answer.
struct Answer {
  Status status = Status::too_few_landmarks;
  Index n_missing = 0;  ///< The landmarks that the frame lacks, or that no frame of the window has.
  Index label = -1;     ///< A position in classes(), or −1 for a regression.
  std::span<const double> scores = {};         ///< See Classifier::n_scores.
  std::span<const double> probabilities = {};  ///< Empty if the model has none.
  /// About 5% of genuine shapes are below 0.05. NaN if the model has none.
  double typicality = std::numeric_limits<double>::quiet_NaN();

  explicit operator bool() const { return status == Status::answered; }
};

/// For models of clips. Others answer for the last frame alone.
struct SessionOptions {
  /// How many of the latest frames form the clip. Unset means the model's clip_length().
  std::optional<Index> window = std::nullopt;
  /// How many of those need a detection. Unset means half of the window, rounded up.
  std::optional<Index> min_frames = std::nullopt;
};

/// Answers for frames as they arrive, on the calling thread and without allocating memory.
/// Each thread or stream needs a session of its own. They may share one Classifier.
///
/// A frame is row-major (k, m). A landmark is missing if a coordinate is NaN or infinite. No values
/// in a frame make a session throw.
class Session {
 public:
  /// Keeps the model alive, and takes all the memory that frames will need.
  /// @throws std::invalid_argument naming an option that is out of range.
  explicit Session(const Classifier& model, const SessionOptions& options = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// Copies in the next frame.
  /// @throws std::invalid_argument unless it has k·m numbers.
  void push(std::span<const double> frame);
  void push(std::span<const float> frame);

  /// Answers for the last frame, or for the window that ends with it.
  [[nodiscard]] Answer answer();

  /// Pushes a frame and answers.
  [[nodiscard]] Answer answer(std::span<const double> frame);
  [[nodiscard]] Answer answer(std::span<const float> frame);

  /// Forgets all frames, as between two clips.
  void reset();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kendall_ext
