#pragma once

namespace kendall_ext {

/// What counts as one shape. Position never matters, and this says what else does.
///
/// The public options spell out the fields that they honour, as Python's keywords do. Behind them,
/// only this struct is passed on, from the bindings down to the tile.
struct Equivalence {
  bool allow_reflection = false;  ///< Whether mirror images are one shape.
  double size_weight = 0;         ///< Adds size_weight·(Δ log centroid size)² to a kernel's D².
  double orientation_weight = 0;  ///< Adds orientation_weight·‖Z − W‖² of the unturned preshapes.
  int up = -1;                    ///< The one column of Z − W that counts there, or −1 for all.
};

/// The equivalence that some public options describe.
template <class Options>
[[nodiscard]] Equivalence equivalence_of(const Options& options) {
  Equivalence equivalence{options.allow_reflection};
  if constexpr (requires { options.size_weight; }) equivalence.size_weight = options.size_weight;
  if constexpr (requires { options.up; }) {
    equivalence.orientation_weight = options.orientation_weight;
    equivalence.up = options.up.value_or(-1);
  }
  return equivalence;
}

/// The options with those fields of the equivalence that they honour.
template <class Options>
[[nodiscard]] Options with_equivalence(Options options, Equivalence equivalence) {
  options.allow_reflection = equivalence.allow_reflection;
  if constexpr (requires { options.size_weight; }) options.size_weight = equivalence.size_weight;
  if constexpr (requires { options.up; }) {
    options.orientation_weight = equivalence.orientation_weight;
    options.up.reset();
    if (equivalence.up != -1) options.up = equivalence.up;
  }
  return options;
}

}  // namespace kendall_ext
