#include "common.hpp"

namespace kendall_ext::bindings {

void bind_linear(py::module_&) {}

}  // namespace kendall_ext::bindings
