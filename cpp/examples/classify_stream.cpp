// Classifies shapes as they arrive, one per line as x1 y1 (z1) x2 …, and prints their labels.
// The model may come from kendall_ext.save in Python.
// usage: classify_stream MODEL [FILE]
#include <exception>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <kendall_ext/classifier.hpp>

namespace ke = kendall_ext;

int main(int argc, char** argv) {
  long line_number = 0;
  try {
    if (argc < 2) throw std::invalid_argument("usage: classify_stream MODEL [FILE]");
    const ke::Classifier classifier(argv[1]);
    std::ifstream file;
    if (argc > 2) file.open(argv[2]);
    if (argc > 2 && !file) throw std::invalid_argument(std::string("cannot open ") + argv[2]);
    std::istream& input = argc > 2 ? file : std::cin;

    const ke::Index size = classifier.k() * classifier.m();
    for (std::string line; std::getline(input, line);) {
      ++line_number;
      std::istringstream fields(line);
      const std::vector<double> shape(std::istream_iterator<double>(fields), {});
      if (shape.empty() && fields.eof()) continue;
      if (std::ssize(shape) != size || !fields.eof()) {
        throw std::invalid_argument("expected " + std::to_string(size) + " numbers");
      }
      const ke::Index label =
          classifier.predict({shape.data(), 1, classifier.k(), classifier.m()}).front();
      std::cout << classifier.classes()[label] << '\n' << std::flush;
    }
    return 0;
  } catch (const std::exception& error) {
    if (line_number > 0) std::cerr << "line " << line_number << ": ";
    std::cerr << error.what() << "\n";
    return 1;
  }
}
