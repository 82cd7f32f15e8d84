#include "common.hpp"

namespace kendall_ext::bindings {

void bind_shapes(py::module_& module);
void bind_kernels(py::module_& module);
void bind_neighbors(py::module_& module);
void bind_svm(py::module_& module);
void bind_storage(py::module_& module);
void bind_geometry(py::module_& module);
void bind_statistics(py::module_& module);
void bind_io(py::module_& module);
void bind_kernel_methods(py::module_& module);
void bind_screening(py::module_& module);

}  // namespace kendall_ext::bindings

PYBIND11_MODULE(_core, module) {
  using namespace kendall_ext;
  module.attr("__version__") = KENDALL_EXT_VERSION;
  module.def("available_threads", available_threads);
  module.def("instruction_set", instruction_set);
  module.def("require_memory", require_memory);

  bindings::bind_shapes(module);
  bindings::bind_kernels(module);
  bindings::bind_neighbors(module);
  bindings::bind_svm(module);
  bindings::bind_storage(module);
  bindings::bind_geometry(module);
  bindings::bind_statistics(module);
  bindings::bind_io(module);
  bindings::bind_kernel_methods(module);
  bindings::bind_screening(module);
}
