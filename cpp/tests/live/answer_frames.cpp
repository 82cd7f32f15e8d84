// Runs a model on frames by every route, for tests/project/test_cpp_live.py to compare with Python.
// usage: answer_frames MODEL FRAMES [WINDOW MIN_FRAMES]
// FRAMES holds raw doubles. The output has a line "route status label missing typicality scores…
// probabilities…" for each frame and route, and at last the number of allocations in sessions.
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <new>
#include <string>
#include <vector>

#include <kendall_ext/errors.hpp>
#include <kendall_ext/session.hpp>

namespace {

namespace ke = kendall_ext;

thread_local ke::Index allocations = 0;

}  // namespace

// NOLINTBEGIN: the names and signatures are the C library's.
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
// Here a program may replace malloc and its kin, which Eigen and every operator new call.
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept { return ++allocations, __libc_malloc(size); }
void* calloc(std::size_t n, std::size_t size) noexcept {
  return ++allocations, __libc_calloc(n, size);
}
void* realloc(void* old, std::size_t size) noexcept {
  return ++allocations, __libc_realloc(old, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return ++allocations, __libc_memalign(alignment, size);
}
int posix_memalign(void** out, std::size_t alignment, std::size_t size) noexcept {
  return (*out = aligned_alloc(alignment, size)) == nullptr;
}
}
#else
void* operator new(std::size_t size) {
  ++allocations;
  if (void* block = std::malloc(size + 1)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
#endif
// NOLINTEND

namespace {

void print(const char* route, const ke::Answer& answer) {
  std::cout << route << ' ' << static_cast<int>(answer.status) << ' ' << answer.label << ' '
            << answer.n_missing << ' ' << answer.typicality;
  for (const double score : answer.scores) std::cout << ' ' << score;
  for (const double probability : answer.probabilities) std::cout << ' ' << probability;
  std::cout << '\n';
}

/// Returns the number of allocations while the session answered.
template <class Real>
ke::Index run_session(const char* route, const ke::Classifier& model, ke::ShapesView frames,
                      const ke::SessionOptions& options) {
  const ke::Index before = allocations;
  ke::Session session(model, options);
  if (allocations == before) throw std::logic_error("Allocations are not being counted.");
  ke::Index total = 0;
  for (ke::Index i = 0; i < frames.n; ++i) {
    const std::vector<Real> frame(frames[i], frames[i + 1]);
    allocations = 0;
    const ke::Answer answer = session.answer(frame);
    total += allocations;
    print(route, answer);
  }
  return total;
}

/// All frames in one call, or nothing if one of them has no answer.
void run_batch(const ke::Classifier& model, ke::ShapesView frames) {
  const std::size_t n = model.clip_length() > 0 ? 1 : frames.n;
  const std::size_t n_scores = model.n_scores();
  const std::size_t n_shares = model.has_probabilities() ? model.classes().size() : 0;
  std::vector<double> scores(n * n_scores);
  std::vector<double> shares(n * n_shares);
  std::vector<double> p_values(model.has_typicality() ? n : 0);
  try {
    model.evaluate(frames, {{}, scores, shares, p_values});
  } catch (const ke::SpecimenError&) {
    return;
  }
  const std::vector<ke::Index> labels =
      model.classes().empty() ? std::vector<ke::Index>(n, -1) : model.predict(frames);
  for (std::size_t i = 0; i < n; ++i) {
    ke::Answer answer{ke::Status::answered, 0, labels[i],
                      std::span(scores).subspan(i * n_scores, n_scores),
                      std::span(shares).subspan(i * n_shares, n_shares)};
    if (!p_values.empty()) answer.typicality = p_values[i];
    print("batch", answer);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw std::invalid_argument("usage: answer_frames MODEL FRAMES [WINDOW MIN]");
    const ke::Classifier model(argv[1]);
    std::vector<double> values(std::filesystem::file_size(argv[2]) / sizeof(double));
    std::ifstream(argv[2], std::ios::binary)
        .read(reinterpret_cast<char*>(values.data()), std::ssize(values) * 8);
    const ke::ShapesView frames{values.data(), std::ssize(values) / (model.k() * model.m()),
                                model.k(), model.m()};
    ke::SessionOptions options;
    if (argc > 4) options = {std::stoi(argv[3]), std::stoi(argv[4])};

    std::cout << std::setprecision(17);
    for (const std::string& name : model.classes()) std::cout << "class " << name << '\n';
    run_batch(model, frames);
    const ke::Index total = run_session<double>("double", model, frames, options) +
                            run_session<float>("float", model, frames, options);
    std::cout << "allocations " << total << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
