#include <string_view>

#include "simd/routines.hpp"
#include "simd/search_routines.hpp"

namespace kendall_ext::simd {

namespace baseline {
extern const SearchRoutines search_table;
}
namespace avx2 {
extern const SearchRoutines search_table;
}
namespace avx512 {
extern const SearchRoutines search_table;
}

const SearchRoutines& search_routines() {
  static const SearchRoutines& chosen = []() -> const SearchRoutines& {
#ifdef KENDALL_EXT_X86_LEVELS
    if (routines().name == std::string_view("avx512")) return avx512::search_table;
    if (routines().name == std::string_view("avx2")) return avx2::search_table;
#endif
    return baseline::search_table;
  }();
  return chosen;
}

}  // namespace kendall_ext::simd
