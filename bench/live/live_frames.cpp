// Prints the median and the 99th percentile of the seconds that a session takes for a frame, and
// then the frames' labels.
// usage: live_frames MODEL FRAMES, where FRAMES holds raw floats.
#include <algorithm>
#include <chrono>
#include <exception>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <vector>

#include <kendall_ext/session.hpp>

namespace ke = kendall_ext;

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  try {
    if (argc != 3) throw std::invalid_argument("usage: live_frames MODEL FRAMES");
    const ke::Classifier model(argv[1]);
    std::vector<float> values(std::filesystem::file_size(argv[2]) / sizeof(float));
    std::ifstream(argv[2], std::ios::binary)
        .read(reinterpret_cast<char*>(values.data()), std::ssize(values) * 4);
    const ke::Index size = model.k() * model.m();
    const ke::Index n = std::ssize(values) / size;
    ke::Session session(model);
    std::vector<double> seconds(n);
    std::vector<ke::Index> labels(n);
    for (int pass = 0; pass < 2; ++pass) {  // The first warms the caches.
      for (ke::Index i = 0; i < n; ++i) {
        const auto start = Clock::now();
        labels[i] = session.answer(std::span(values).subspan(i * size, size)).label;
        seconds[i] = std::chrono::duration<double>(Clock::now() - start).count();
      }
    }
    std::ranges::sort(seconds);
    std::cout << seconds.at(n / 2) << ' ' << seconds.at(n * 99 / 100);
    for (const ke::Index label : labels) std::cout << ' ' << label;
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
