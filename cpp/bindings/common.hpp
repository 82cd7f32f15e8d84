#pragma once
#include <pybind11/native_enum.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "kendall_ext/errors.hpp"
#include "kendall_ext/execution.hpp"
#include "kendall_ext/linear_algebra.hpp"
#include "kendall_ext/views.hpp"
#include "support/equivalence.hpp"

// Bindings convert, release the GIL and call the core. All files of this folder are
// compiled as one, so their local names must differ.

namespace kendall_ext::bindings {

namespace py = pybind11;
using namespace py::literals;

using Doubles = py::array_t<double, py::array::c_style>;
using Indices = py::array_t<Index, py::array::c_style>;

inline ShapesView as_shapes(const Doubles& array) {
  if (array.ndim() != 3) throw std::invalid_argument("Shapes must be an (n, k, m) array.");
  return {array.data(), array.shape(0), array.shape(1), array.shape(2)};
}

inline MatrixView as_matrix(const Doubles& array) {
  if (array.ndim() != 2) throw std::invalid_argument("A matrix must have two axes.");
  return {array.data(), array.shape(0), array.shape(1)};
}

template <class T>
std::span<const T> as_span(const py::array_t<T, py::array::c_style>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<const T> as_span(const std::optional<py::array_t<T, py::array::c_style>>& array) {
  return array ? as_span(*array) : std::span<const T>();
}

template <class T>
std::vector<T> to_vector(const py::array_t<T, py::array::c_style>& array) {
  return {array.data(), array.data() + array.size()};
}

/// An array that takes over the vector's memory. Without a shape it is one-dimensional.
template <class T>
py::array_t<T> to_array(std::vector<T>&& values, std::vector<Index> shape = {}) {
  if (shape.empty()) shape = {std::ssize(values)};
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
  return py::array_t<T>(std::move(shape), owned.release()->data(), owner);
}

/// A property that copies a vector member into an array.
template <class Class, class T>
auto array_member(std::vector<T> Class::* member) {
  return [member](const Class& self) { return to_array(std::vector<T>(self.*member)); };
}

/// A result struct for Python, from "name"_a = value. The stubs in _core/ declare its fields.
template <class... Fields>
py::object record(Fields&&... fields) {
  return py::module_::import("types").attr("SimpleNamespace")(std::forward<Fields>(fields)...);
}

/// The message from an offset on, with its mentions as kendall_ext._support.spelling words them.
inline py::str restated(const InputError& error, std::size_t offset = 0) {
  const py::module_ spelling = py::module_::import("kendall_ext._support.spelling");
  const std::string_view text = error.what();
  std::string result;
  for (const Mention& mention : error.mentions()) {
    result += text.substr(offset, mention.begin - offset);
    const std::string_view name = text.substr(mention.begin, mention.end - mention.begin);
    result += (mention.landmark < 0 ? spelling.attr("parameter")(name)
                                    : spelling.attr("landmark")(mention.landmark))
                  .cast<std::string>();
    offset = mention.end;
  }
  return result += text.substr(offset);
}

/// Python's SpecimenError for the core's.
inline py::object python_error(const SpecimenError& error) {
  const py::str reason = restated(error, error.reason().data() - error.what());
  return py::module_::import("kendall_ext._support.errors")
      .attr("SpecimenError")(error.argument(), error.index(), reason);
}

/// NumPy's and SciPy's LAPACK, by way of kendall_ext._support.lapack.
inline LinearAlgebra python_algebra() {
  return {[](MatrixView symmetric, Index count, double* values, double* vectors) {
    const py::gil_scoped_acquire acquire;
    const auto borrowed = [](MatrixView view) {
      return Doubles({view.rows, view.columns}, view.data, py::none());
    };
    py::module_::import("kendall_ext._support.lapack")
        .attr("leading_eigenpairs")(borrowed(symmetric), borrowed({values, 1, count}),
                                    borrowed({vectors, count, symmetric.rows}));
  }};
}

/// A call of the core as a task of kendall_ext._support.progress. It opens at the first report,
/// so a short call never enters Python. Make and destroy it with the GIL.
class CoreTask {
 public:
  CoreTask() = default;
  CoreTask(const CoreTask&) = delete;
  CoreTask& operator=(const CoreTask&) = delete;

  ~CoreTask() {
    if (!task_ || task_.is_none()) return;
    if (PyObject* result = PyObject_CallMethod(task_.ptr(), "close", nullptr)) {
      Py_DECREF(result);
      return;
    }
    // A destructor cannot raise, so a Ctrl-C that came just now is signalled again.
    if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0) PyErr_SetInterrupt();
    PyErr_Clear();
  }

  /// Throws if the user has pressed Ctrl-C.
  void report(double done) {
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!task_) task_ = py::module_::import("kendall_ext._support.progress").attr("core_task")();
    if (!task_.is_none()) task_.attr("done") = done;
  }

 private:
  py::object task_;
};

/// Returns work(execution), run without the GIL. It reports its progress, and Ctrl-C cancels it.
template <class Work>
auto released(int n_threads, const Work& work) {
  CoreTask task;
  const Execution execution{n_threads, [&task](double done) { task.report(done); }};
  const py::gil_scoped_release release;
  return work(execution);
}

/// A new array of this shape, filled by work(span, execution) without the GIL.
/// @param what names the result if it would not fit in memory.
template <class Work>
Doubles filled(std::vector<Index> shape, std::string_view what, int n_threads, const Work& work) {
  double bytes = sizeof(double);
  for (const Index length : shape) bytes *= static_cast<double>(length);
  require_memory(bytes, what);
  Doubles result(std::move(shape));
  const std::span<double> out(result.mutable_data(), result.size());
  released(n_threads, [&](const Execution& execution) { work(out, execution); });
  return result;
}

}  // namespace kendall_ext::bindings
