#pragma once
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// SplitMix64. Each (seed, stream) has its own sequence, the same on every platform and thread.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, Index stream) : state_(seed) {
    state_ = next() + static_cast<std::uint64_t>(stream);
    state_ = next();
  }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  /// Fills `order` with 0, 1, … so that its first `count` entries are a uniform draw.
  void shuffle(std::span<Index> order, Index count) {
    std::iota(order.begin(), order.end(), Index{0});
    for (Index i = 0; i < count; ++i) {
      const auto left = static_cast<double>(std::ssize(order) - i);
      std::swap(order[i], order[i + static_cast<Index>(uniform() * left)]);
    }
  }

 private:
  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace kendall_ext
