#include "common.hpp"
#include "kendall_ext/errors.hpp"

namespace kendall_ext::bindings {

void bind_shapes(py::module_& module);
void bind_kernels(py::module_& module);
void bind_neighbors(py::module_& module);
void bind_svm(py::module_& module);
void bind_storage(py::module_& module);
void bind_geometry(py::module_& module);
void bind_sliding(py::module_& module);
void bind_statistics(py::module_& module);
void bind_linear(py::module_& module);
void bind_io(py::module_& module);
void bind_kernel_methods(py::module_& module);
void bind_prediction(py::module_& module);
void bind_covariation(py::module_& module);
void bind_screening(py::module_& module);
void bind_clips(py::module_& module);

namespace {

/// Raises the core's errors with their fields, and their mentions in the caller's terms.
void translate_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const SpecimenError& error) {
    const py::object raised = python_error(error);
    py::set_error(py::type::of(raised), raised);
  } catch (const InputError& error) {
    if (error.mentions().empty()) throw;
    py::set_error(PyExc_ValueError, restated(error));
  }
}

void bind_support(py::module_& module) {
  py::register_local_exception_translator(translate_error);
  module.attr("__version__") = KENDALL_EXT_VERSION;
  module.def("available_threads", available_threads);
  module.def("instruction_set", instruction_set);
  module.def("require_memory", require_memory, "n_bytes"_a, "what"_a);

  py::class_<Equivalence>(module, "Equivalence")
      .def(py::init<bool, double, double, int>(), "allow_reflection"_a = false,
           "size_weight"_a = 0.0, "orientation_weight"_a = 0.0, "up"_a = -1)
      .def_readonly("allow_reflection", &Equivalence::allow_reflection)
      .def_readonly("size_weight", &Equivalence::size_weight)
      .def_readonly("orientation_weight", &Equivalence::orientation_weight)
      .def_readonly("up", &Equivalence::up)
      .def("__reduce__", [](const Equivalence& self) {
        return py::make_tuple(py::type::of<Equivalence>(),
                              py::make_tuple(self.allow_reflection, self.size_weight,
                                             self.orientation_weight, self.up));
      });
}

}  // namespace
}  // namespace kendall_ext::bindings

PYBIND11_MODULE(_core, module) {
  using namespace kendall_ext;
  bindings::bind_support(module);
  bindings::bind_shapes(module);
  bindings::bind_kernels(module);
  bindings::bind_neighbors(module);
  bindings::bind_svm(module);
  bindings::bind_storage(module);
  bindings::bind_geometry(module);
  bindings::bind_sliding(module);
  bindings::bind_statistics(module);
  bindings::bind_linear(module);
  bindings::bind_io(module);
  bindings::bind_kernel_methods(module);
  bindings::bind_prediction(module);
  bindings::bind_covariation(module);
  bindings::bind_screening(module);
  bindings::bind_clips(module);
}
