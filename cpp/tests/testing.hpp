#pragma once
#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kendall_ext/views.hpp"

namespace testing {

using kendall_ext::Index;

inline void check(bool condition, const char* text, const char* file, int line) {
  if (!condition) throw std::runtime_error(file + (":" + std::to_string(line)) + ": " + text);
}

#define CHECK(...) testing::check(__VA_ARGS__, #__VA_ARGS__, __FILE__, __LINE__)

/// Whether the call throws std::invalid_argument with these words.
template <class Call>
bool refuses(std::string_view words, const Call& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    return std::string_view(error.what()).find(words) != std::string_view::npos;
  }
  return false;
}

inline bool close(std::span<const double> a, std::span<const double> b, double tolerance) {
  return std::ranges::equal(a, b, [=](double x, double y) { return std::abs(x - y) <= tolerance; });
}

/// Overlapping classes around one random shape.
struct Sample {
  Index n;
  Index k;
  Index m;
  std::vector<double> coordinates;
  std::vector<Index> labels;

  Sample(Index count, Index landmarks, Index dimensions, Index n_classes = 2)
      : n(count), k(landmarks), m(dimensions) {
    std::mt19937 random(count + landmarks);
    std::normal_distribution<double> normal;
    std::vector<double> base(k * m);
    for (double& value : base) value = normal(random);
    for (Index i = 0; i < n; ++i) {
      labels.push_back(i % n_classes);
      for (Index j = 0; j < k * m; ++j) {
        coordinates.push_back(base[j] + 0.1 * normal(random) + (j == labels[i] ? 0.3 : 0));
      }
    }
  }

  [[nodiscard]] kendall_ext::ShapesView view() const { return {coordinates.data(), n, k, m}; }
};

void test_covariation();
void test_gaps();
void test_kernels();
void test_sliding();
void test_statistics();
void test_svm();
void test_storage();

}  // namespace testing
