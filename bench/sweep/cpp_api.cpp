// Times one job through the public headers, and prints its best seconds and the sum of its result.
// usage: cpp_api JOB FILE N K M EXTENT GAMMA, where FILE holds the shapes and then their labels.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

#include <kendall_ext/pga.hpp>
#include <kendall_ext/svm.hpp>

namespace ke = kendall_ext;

int main(int argc, char** argv) try {
  if (argc != 8) return 2;
  const std::string job = argv[1];
  const ke::Index n = std::stol(argv[3]);
  const ke::Index k = std::stol(argv[4]);
  const ke::Index m = std::stol(argv[5]);
  const ke::Index extent = std::stol(argv[6]);
  const double gamma = std::stod(argv[7]);
  std::vector<double> data(n * k * m + n);
  std::ifstream(argv[2], std::ios::binary)
      .read(reinterpret_cast<char*>(data.data()), std::ssize(data) * 8);
  const ke::ShapesView shapes{data.data(), n, k, m};
  const std::vector<ke::Index> labels(data.end() - n, data.end());

  std::vector<double> out(n * extent);
  const auto call = [&] {
    if (job == "kernel_matrix") {
      ke::kernel_matrix(shapes, shapes.slice(0, extent), {.gamma = gamma}, out);
    } else if (job == "pairwise_distances") {
      ke::pairwise_distances(shapes.slice(0, extent), shapes, {}, out);
    } else if (job == "ShapeSVC.fit") {
      out = ke::fit_svc(shapes, labels, 2).parameters.intercept;
    } else if (job == "frechet_mean") {
      out = ke::frechet_mean(shapes).mean;
    } else {
      const ke::PgaResult pga = ke::fit_pga(shapes, {.n_components = extent});
      out = pga.explained_variance;
      for (double& share : out) share /= pga.total_variance;
    }
  };
  std::vector<double> times;
  while (std::accumulate(times.begin(), times.end(), 0.0) < (times.size() < 3 ? 0.6 : 0.06)) {
    const auto start = std::chrono::steady_clock::now();
    call();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::printf("%.9g %.17g\n", std::ranges::min(times),
              std::accumulate(out.begin(), out.end(), 0.0));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
