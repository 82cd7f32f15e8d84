#include <string_view>

#include "simd/routines.hpp"
#include "simd/solver_routines.hpp"

namespace kendall_ext::simd {

namespace baseline {
extern const SolverRoutines solver_table;
}
namespace avx2 {
extern const SolverRoutines solver_table;
}
namespace avx512 {
extern const SolverRoutines solver_table;
}

const SolverRoutines& solver_routines() {
  static const SolverRoutines& chosen = []() -> const SolverRoutines& {
#ifdef KENDALL_EXT_X86_LEVELS
    if (routines().name == std::string_view("avx512")) return avx512::solver_table;
    if (routines().name == std::string_view("avx2")) return avx2::solver_table;
#endif
    return baseline::solver_table;
  }();
  return chosen;
}

}  // namespace kendall_ext::simd
