// Trains a classifier on noisy quadrilaterals in random poses, tests it, and saves it.
// usage: train_and_predict [MODEL]
#include <array>
#include <complex>
#include <exception>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include <kendall_ext/classifier.hpp>
#include <kendall_ext/svm.hpp>

namespace ke = kendall_ext;

int main(int argc, char** argv) try {
  using Point = std::complex<double>;
  const std::vector<std::string> names{"kite", "rectangle", "square"};
  const std::array<std::array<Point, 4>, 3> outlines{{{{{0, 0}, {1, -1}, {3, 0}, {1, 1}}},
                                                      {{{0, 0}, {2, 0}, {2, 1}, {0, 1}}},
                                                      {{{0, 0}, {1, 0}, {1, 1}, {0, 1}}}}};
  std::mt19937 random(std::random_device{}());
  std::normal_distribution<double> normal;
  const auto draw = [&] { return Point{normal(random), normal(random)}; };

  std::vector<double> coordinates;
  std::vector<ke::Index> labels;
  for (ke::Index i = 0; i < 400; ++i) {
    labels.push_back(i % 3);
    const Point turn_and_scale = draw();
    const Point shift = 10.0 * draw();
    for (const Point corner : outlines[i % 3]) {
      const Point landmark = (corner + 0.05 * draw()) * turn_and_scale + shift;
      coordinates.insert(coordinates.end(), {landmark.real(), landmark.imag()});
    }
  }
  const ke::ShapesView shapes{coordinates.data(), 400, 4, 2};  // Row-major (n, k, m).
  const ke::ShapesView train = shapes.slice(0, 300);

  const ke::SvcOptions options{.C = 10};
  const ke::SvcFit fit = ke::fit_svc(train, std::span(labels).first(300), 3, options);
  const std::vector<ke::Index> predicted = fit.model(train).predict(shapes.slice(300, 100));

  int correct = 0;
  for (ke::Index i = 0; i < 100; ++i) correct += predicted[i] == labels[300 + i] ? 1 : 0;
  std::cout << correct << " of 100 new shapes are right, with " << fit.support.size()
            << " support shapes on " << ke::instruction_set() << "\n";
  if (argc > 1) ke::save_svc(argv[1], fit, train, options, names);
  return correct >= 90 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
