#include <pybind11/stl/filesystem.h>

#include <cerrno>

#include "common.hpp"
#include "kendall_ext/model_file.hpp"
#include "support/atomic_write.hpp"

// In Python a Value is None, a bool, int, float or str, a float64 or int64 array, a list, or for an
// Object a tuple of its type and a dict.

namespace kendall_ext::bindings {
namespace {

template <class T>
Array<T> array_value(py::handle handle) {
  const auto array = handle.cast<py::array_t<T, py::array::c_style>>();
  return {{array.shape(), array.shape() + array.ndim()}, to_vector(array)};
}

Value to_value(py::handle item) {
  if (item.is_none()) return {};
  if (py::isinstance<py::bool_>(item)) return {item.cast<bool>()};
  if (py::isinstance<py::int_>(item)) return {item.cast<std::int64_t>()};
  if (py::isinstance<py::float_>(item)) return {item.cast<double>()};
  if (py::isinstance<py::str>(item)) return {std::string(py::str(item))};
  if (py::isinstance<py::array_t<double>>(item)) return {array_value<double>(item)};
  if (py::isinstance<py::array>(item)) return {array_value<std::int64_t>(item)};
  if (py::isinstance<py::list>(item)) {
    List list;
    for (const py::handle element : item) list.push_back(to_value(element));
    return {std::move(list)};
  }
  const auto [type, fields] = item.cast<std::pair<std::string, py::dict>>();
  Object object{type, {}, {}};
  for (const auto [name, field] : fields) object.with(name.cast<std::string>(), to_value(field));
  return {std::move(object)};
}

struct FromValue {
  py::object operator()(Value& value) const { return std::visit(*this, value.data); }
  py::object operator()(std::monostate) const { return py::none(); }
  py::object operator()(const auto& scalar) const { return py::cast(scalar); }

  template <class T>
  py::object operator()(Array<T>& array) const {
    return to_array(std::move(array.values)).reshape(array.shape);
  }

  py::object operator()(List& list) const {
    py::list items;
    for (Value& item : list) items.append((*this)(item));
    return items;
  }

  py::object operator()(Object& object) const {
    py::dict fields;
    for (std::size_t i = 0; i < object.names.size(); ++i) {
      fields[py::str(object.names[i])] = (*this)(object.values[i]);
    }
    return py::make_tuple(object.type, fields);
  }
};

/// The OSError of the subclass that suits the cause. On Windows the code itself is no errno.
py::object os_error(const std::filesystem::filesystem_error& error) {
  const std::error_condition cause = error.code().default_error_condition();
  const auto reason = py::reinterpret_steal<py::object>(
      PyUnicode_DecodeLocale(error.code().message().c_str(), "surrogateescape"));
  if (!reason) throw py::error_already_set();
  return py::handle(PyExc_OSError)(
      cause.category() == std::generic_category() ? cause.value() : EIO, reason,
      py::str(py::cast(error.path1())));
}

}  // namespace

void bind_storage(py::module_& module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const std::filesystem::filesystem_error& error) {
      const py::object raised = os_error(error);
      py::set_error(py::type::of(raised), raised);
    }
  });

  module.attr("MODEL_FORMAT_VERSION") = kModelFormatVersion;

  module.def(
      "write_atomically",
      [](const std::filesystem::path& path, std::string_view bytes) {
        released(1, [&](auto&) { write_atomically(path, bytes); });
      },
      "path"_a, "data"_a);

  module.def("require_replaceable", require_replaceable, "path"_a);

  module.def(
      "write_model_file",
      [](const std::filesystem::path& path, py::handle tree) {
        const Value root = to_value(tree);
        released(1, [&](auto&) { write_model_file(path, root); });
      },
      "path"_a, "tree"_a);

  module.def(
      "read_model_file",
      [](const std::filesystem::path& path) {
        std::uint32_t version = 0;
        Value root = released(1, [&](auto&) { return read_model_file(path, &version); });
        return record("version"_a = version, "root"_a = FromValue()(root));
      },
      "path"_a);
}

}  // namespace kendall_ext::bindings
