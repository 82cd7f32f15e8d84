#pragma once
#include <optional>

#include "kendall_ext/model_file.hpp"
#include "prediction/predictor.hpp"

namespace kendall_ext::stored {

/// What a stored estimator of any format version predicts with, or nothing if only Python runs it.
/// @throws std::invalid_argument if its fields do not fit together.
[[nodiscard]] std::optional<Predictor> estimator_in(const Object& model,
                                                    const Execution& execution);

/// The same for any stored model, which may be a pipeline, calibrated or frozen.
/// @throws std::invalid_argument also naming a step that only Python runs.
[[nodiscard]] Predictor model_in(const Object& model, const Execution& execution);

}  // namespace kendall_ext::stored
