#include <pybind11/pybind11.h>

#include "support/team.hpp"

// threadpoolctl finds a pool by the symbols that its library exports. kendall_ext._support.threads
// tells it of these.

extern "C" {

PYBIND11_EXPORT int kendall_ext_uses_own_pool() { return kendall_ext::uses_own_pool() ? 1 : 0; }
PYBIND11_EXPORT int kendall_ext_get_num_threads() { return kendall_ext::default_team_size(); }
PYBIND11_EXPORT void kendall_ext_set_num_threads(int n) { kendall_ext::set_default_team_size(n); }
}
