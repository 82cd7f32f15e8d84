#pragma once
#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "geometry/shape_space.hpp"
#include "support/checks.hpp"

// Arguments that hold either one specimen, which is paired with all, or one for each result.

namespace kendall_ext {

struct Argument {
  ShapesView view;
  std::string_view name;
};

/// Checks that the arguments can be paired, and returns the number of results.
inline Index paired_count(std::initializer_list<Argument> arguments) {
  const Argument* longest = arguments.begin();
  for (const Argument& argument : arguments) {
    check_view(argument.view, argument.name);
    check_layout(argument.view, argument.name, longest->view.k, longest->view.m, longest->name);
    if (argument.view.n == 1) continue;
    if (longest->view.n != 1 && longest->view.n != argument.view.n) {
      fail(longest->name, " has ", longest->view.n, " specimens and ", argument.name, " has ",
           argument.view.n, "; give as many of each, or one.");
    }
    longest = &argument;
  }
  return longest->view.n;
}

/// The specimen of a view that belongs to result i.
inline Index paired_index(ShapesView view, Index i) { return view.n == 1 ? 0 : i; }

/// Copies the tangent vector for result i, checking that its squared length is finite.
inline void copy_vector(ShapesView vectors, Index i, double* out) {
  const Index size = vectors.k * vectors.m;
  std::copy_n(vectors[paired_index(vectors, i)], size, out);
  if (!(inner(out, out, size) < 1e300)) {
    fail("V: vector ", paired_index(vectors, i), " has NaN, infinity or a length beyond 1e150.");
  }
}

/// The preshapes of one argument, made a range at a time. A lone one is made once.
class PairedPreshapes {
 public:
  explicit PairedPreshapes(const Argument& argument)
      : normalize_(argument.view, argument.name, false) {
    if (argument.view.n > 1) return;
    lone_.resize(normalize_.size());
    lone_size_ = normalize_(0, lone_.data());
  }

  /// The distance between consecutive preshapes in what `range` returns.
  [[nodiscard]] Index step() const { return lone_.empty() ? normalize_.size() : 0; }

  /// Writes the preshape for result i.
  Size write(Index i, double* out) const {
    if (lone_.empty()) return normalize_(i, out);
    std::copy(lone_.begin(), lone_.end(), out);
    return lone_size_;
  }

  /// The preshapes for results from begin to end, kept in `storage` if need be.
  const double* range(Index begin, Index end, std::vector<double>& storage) const {
    if (!lone_.empty()) return lone_.data();
    storage.resize((end - begin) * step());
    for (Index i = begin; i < end; ++i) normalize_(i, &storage[(i - begin) * step()]);
    return storage.data();
  }

 private:
  Normalizer normalize_;
  Scratch<double> lone_;
  Size lone_size_{};
};

}  // namespace kendall_ext
