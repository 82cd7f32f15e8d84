#include <cstdlib>
#include <string_view>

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

const Routines& choose() {
  const char* variable = std::getenv("KENDALL_EXT_ISA");
  const std::string_view cap = variable && *variable ? variable : "avx512";
  if (cap != "baseline" && cap != "avx2" && cap != "avx512") {
    fail("KENDALL_EXT_ISA must be baseline, avx2 or avx512, got '", cap, "'.");
  }
#ifdef KENDALL_EXT_X86_LEVELS
  __builtin_cpu_init();
  if (cap == "avx512" && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    return avx512::table;
  }
  if (cap != "baseline" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return avx2::table;
  }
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
