// Labels hands as a tracker reports them, and says "unknown" for one that fits no gesture.
// Each line of standard input is a frame, x1 y1 x2 y2 …, with "nan" for what the tracker lost.
// made_up_hands.py writes a model and such a stream.
// usage: live_hands MODEL < FRAMES
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <kendall_ext/session.hpp>

namespace ke = kendall_ext;

namespace {

constexpr double kLeastTypicality = 0.01;  // One genuine frame in a hundred is less typical.

/// Stands in for the tracker.
bool next_frame(std::vector<float>& frame) {
  std::string word;
  for (float& coordinate : frame) {
    if (!(std::cin >> word)) return false;
    coordinate = std::stof(word);
  }
  return true;
}

std::string_view verdict(const ke::Classifier& model, const ke::Answer& answer) {
  if (!answer) return "hidden";
  if (answer.typicality < kLeastTypicality) return "unknown";
  return model.classes()[answer.label];
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument("usage: live_hands MODEL < FRAMES");
    const ke::Classifier model(argv[1]);
    if (!model.has_typicality()) throw std::invalid_argument("The model has no typicality.");
    ke::Session session(model);  // Answers allocate nothing from here on.
    std::vector<float> frame(model.k() * model.m());
    while (next_frame(frame)) {
      std::cout << verdict(model, session.answer(frame)) << '\n' << std::flush;
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
