#pragma once

namespace kendall_ext {

/// What counts as one shape. Position and rotation never matter; this says what else does.
///
/// The public options spell out the fields that they honour, as Python's keywords do. Behind them,
/// only this struct is passed on, from the bindings down to the tile.
struct Equivalence {
  bool allow_reflection = false;  ///< Whether mirror images are one shape.
  double size_weight = 0;         ///< Adds size_weight·(Δ log centroid size)² to a kernel's D².
};

/// The equivalence that some public options describe.
template <class Options>
[[nodiscard]] Equivalence equivalence_of(const Options& options) {
  Equivalence equivalence{options.allow_reflection};
  if constexpr (requires { options.size_weight; }) equivalence.size_weight = options.size_weight;
  return equivalence;
}

/// The options with those fields of the equivalence that they honour.
template <class Options>
[[nodiscard]] Options with_equivalence(Options options, Equivalence equivalence) {
  options.allow_reflection = equivalence.allow_reflection;
  if constexpr (requires { options.size_weight; }) options.size_weight = equivalence.size_weight;
  return options;
}

}  // namespace kendall_ext
