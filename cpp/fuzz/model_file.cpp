// A libFuzzer target for read_model_file, Classifier and Session. From the top folder, with Clang
// 16 or later:
//
//   flags="-O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
//   cmake -B build/fuzz -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
//     -DKENDALL_EXT_OPENMP=OFF -DCMAKE_CXX_FLAGS="$flags -fsanitize=fuzzer-no-link"
//   cmake --build build/fuzz
//   clang++ -std=c++20 $flags -fsanitize=fuzzer -Icpp/include cpp/fuzz/model_file.cpp \
//     build/fuzz/libkendall_ext.a -lz -o build/fuzz/model_file
//   mkdir -p build/fuzz/corpus
//   build/fuzz/model_file -max_total_time=600 -timeout=10 build/fuzz/corpus tests/data/models

#include "kendall_ext/model_file.hpp"

#include <unistd.h>
#include <zlib.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include "kendall_ext/session.hpp"

namespace {

using namespace kendall_ext;

constexpr std::size_t kHeaderSize = 20;  // It ends with the length of the payload.
constexpr Index kMostValues = 10'000;    // Of a shape to predict; larger ones only slow the search.

/// Corrects the length and the checksum, which would otherwise stop nearly every mutation.
void repair(std::string& bytes) {
  if (bytes.size() < kHeaderSize + 4) return;
  const std::size_t summed = bytes.size() - 4;
  const std::uint64_t length = summed - kHeaderSize;
  std::memcpy(&bytes[kHeaderSize - sizeof length], &length, sizeof length);
  const std::uint32_t sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), summed);
  std::memcpy(&bytes[summed], &sum, sizeof sum);
}

/// Uses a model as a program would: it trusts k() and m(), and looks the answers up in classes().
void predict(const Classifier& model) {
  const Index n = 2;
  if (model.k() * model.m() > kMostValues) return;
  std::vector<double> values(n * model.k() * model.m());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<double>(i * i));
  const auto check = [&](Index label) {
    if (label < 0 || label >= std::ssize(model.classes())) std::abort();
  };
  Session session(model, {.window = n, .min_frames = 1});
  std::vector<double> frame(values.begin(), values.begin() + model.k() * model.m());
  for (Index i = 0; i < n; ++i, frame[0] = std::nan("")) {
    const Answer answer = session.answer(frame);
    if (answer && !model.classes().empty()) check(answer.label);
  }
  for (const Index label : model.predict({values.data(), n, model.k(), model.m()})) check(label);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("fuzz-" + std::to_string(getpid()) + ".kem");
  std::string bytes(data, size);
  repair(bytes);
  std::ofstream(path, std::ios::binary) << bytes;
  try {
    predict(Classifier(path));
  } catch (const std::invalid_argument&) {  // A refusal is right. Any other exception is a fault.
    std::filesystem::remove(path);
    return 0;
  }
  std::filesystem::remove(path);
  return 0;
}
