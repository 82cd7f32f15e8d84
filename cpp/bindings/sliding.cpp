#include "common.hpp"

namespace kendall_ext::bindings {

void bind_sliding(py::module_&) {}

}  // namespace kendall_ext::bindings
