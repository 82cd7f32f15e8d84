#include <cstdlib>
#include <string_view>

#if defined(KENDALL_EXT_X86_LEVELS) && defined(_WIN32)
#include <cpuid.h>
#endif

#include "kendall_ext/execution.hpp"
#include "simd/routines.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace simd {

namespace baseline {
extern const Routines table;
}
namespace avx2 {
extern const Routines table;
}
namespace avx512 {
extern const Routines table;
}

namespace {

#ifdef KENDALL_EXT_X86_LEVELS

struct Usable {
  bool avx2 = false;
  bool avx512 = false;
};

#ifdef _WIN32

/// Asks the CPU itself: the toolchain's runtime lacks the table behind __builtin_cpu_supports.
Usable usable_levels() {
  // The registers that the system saves between threads, as bits of XCR0.
  constexpr unsigned kAvxState = 0x06;
  constexpr unsigned kAvx512State = 0xE6;
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return {};
  unsigned saved = 0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return {};
  return {.avx2 = has(saved, kAvxState) && has(b, bit_AVX2),
          .avx512 = has(saved, kAvx512State) && has(b, bit_AVX2 | bit_AVX512F | bit_AVX512DQ)};
}

#else

Usable usable_levels() {
  __builtin_cpu_init();
  return {.avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"),
          .avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")};
}

#endif
#endif

const Routines& choose() {
  const char* variable = std::getenv("KENDALL_EXT_ISA");
  const std::string_view cap = variable && *variable ? variable : "avx512";
  if (cap != "baseline" && cap != "avx2" && cap != "avx512") {
    fail("KENDALL_EXT_ISA must be baseline, avx2 or avx512, got '", cap, "'.");
  }
#ifdef KENDALL_EXT_X86_LEVELS
  const Usable usable = usable_levels();
  if (cap == "avx512" && usable.avx512) return avx512::table;
  if (cap != "baseline" && usable.avx2) return avx2::table;
#endif
  return baseline::table;
}

}  // namespace

const Routines& routines() {
  static const Routines& chosen = choose();
  return chosen;
}

}  // namespace simd

std::string_view instruction_set() { return simd::routines().name; }

}  // namespace kendall_ext
