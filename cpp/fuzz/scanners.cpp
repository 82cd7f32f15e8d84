// libFuzzer targets for the TPS and table scanners. From the top folder, with SCANNER set to
// fuzz_tps or fuzz_table:
//
//   clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
//       -DSCANNER=fuzz_tps -Icpp/include -Icpp/src cpp/fuzz/scanners.cpp cpp/src/io/*.cpp
//       cpp/src/support/*.cpp -o build/fuzz
//   mkdir -p build/corpus && build/fuzz -max_total_time=600 build/corpus tests/data/formats

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

#include "io/table.hpp"
#include "io/text.hpp"
#include "io/tps.hpp"

namespace {

using kendall_ext::Index;
namespace io = kendall_ext::io;

void require(bool holds) {
  if (!holds) std::abort();
}

bool has_infinity(const std::vector<double>& values) {
  return std::ranges::any_of(values, [](double value) { return std::isinf(value); });
}

/// The fast path for numbers must agree with the library's.
void check_number(const std::string& text) {
  const char* end = text.data() + text.size();
  double fast = 0;
  double exact = 0;
  if (const char* stop = io::plain_number(text.data(), end, fast)) {
    require(io::long_number(text.data(), end, exact) == stop && fast == exact);
  }
}

/// The Python reader reshapes the result by its counts, so they must agree.
[[maybe_unused]] void fuzz_tps(std::string_view text) {
  const io::TpsFile file = io::scan_tps(text, {});
  const Index n = std::ssize(file.scales);
  require(n > 0 && (file.m == 2 || file.m == 3));
  require(std::ssize(file.coords) == n * file.k * file.m && !has_infinity(file.coords));
  for (const io::TpsField& field : file.fields) require(std::ssize(field.values) == n);
  for (const io::TpsTraces* traces : {&file.curves, &file.outlines}) {
    const Index rows = std::reduce(traces->sizes.begin(), traces->sizes.end());
    require(std::ssize(traces->points) == rows * file.m && !has_infinity(traces->points));
    require(traces->owners.size() == traces->sizes.size());
  }
}

/// The first row is the header. The first two bytes choose the marks and the numeric columns.
[[maybe_unused]] void fuzz_table(std::string_view text) {
  if (text.size() < 2) return;
  const unsigned choice = static_cast<unsigned char>(text[0]);
  const unsigned numeric = static_cast<unsigned char>(text[1]);
  text.remove_prefix(2);
  io::TableLayout layout;
  layout.separator = ",;\t| "[choice % 5];
  layout.decimal = "\0.,"[choice / 5 % 3];
  const io::Row header = io::next_row(text, 0, layout.separator);
  layout.offset = header.end;
  layout.least_cells = choice < 128 ? std::ssize(header.cells) : 0;
  Index n_numbers = 0;
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    layout.slots.push_back((numeric >> (i % 8) & 1U) != 0 ? n_numbers++ : -1);
  }
  for (const std::string& cell : header.cells) check_number(cell);
  const io::Table table = io::scan_table(text, layout, {});
  const Index n = std::ssize(table.offsets);
  require(std::ssize(table.numbers) == n * n_numbers && !has_infinity(table.numbers));
  for (const io::TextColumn& column : table.texts) {
    require(std::ssize(column.codes) == n);
    for (const Index code : column.codes) require(code >= 0 && code < std::ssize(column.levels));
  }
}

}  // namespace

#ifndef SCANNER
#define SCANNER fuzz_tps
#endif

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    SCANNER({reinterpret_cast<const char*>(data), size});
  } catch (const std::invalid_argument&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
