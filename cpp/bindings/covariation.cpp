#include "common.hpp"

namespace kendall_ext::bindings {

void bind_covariation(py::module_&) {}

}  // namespace kendall_ext::bindings
