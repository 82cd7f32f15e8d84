// Prints the GFLOP/s of independent fused multiply-adds on the given number of threads.
// The caller sets LANES, the doubles in a vector, and the matching instruction-set flags.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

using Vec = double __attribute__((vector_size(LANES * 8)));
constexpr int kChains = 12;
constexpr long kSteps = 30'000'000;
volatile double sink = 0.999;

void spin() {
  const Vec factor = Vec{} + sink;
  Vec chains[kChains];
  for (int c = 0; c < kChains; ++c) chains[c] = factor + static_cast<double>(c);
  for (long step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (int c = 0; c < kChains; ++c) chains[c] = chains[c] * factor + factor;
  }
  Vec total{};
  for (int c = 0; c < kChains; ++c) total += chains[c];
  for (int lane = 0; lane < LANES; ++lane) {
    if (total[lane] < 0) sink = total[lane];
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int n_threads = argc > 1 ? std::stoi(argv[1]) : 1;
  double best = 1e9;
  for (int round = 0; round < 15; ++round) {
    const auto start = std::chrono::steady_clock::now();
    {
      std::vector<std::jthread> team;
      for (int t = 0; t < n_threads; ++t) team.emplace_back(spin);
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = std::min(best, elapsed.count());
  }
  std::printf("%f\n", 2e-9 * LANES * kChains * kSteps * n_threads / best);
}
