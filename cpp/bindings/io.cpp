#include <limits>

#include "common.hpp"
#include "io/table.hpp"
#include "io/text.hpp"
#include "io/tps.hpp"

// The scanners serve the Python readers alone, so their headers are not public.

namespace kendall_ext::bindings {
namespace {

/// A getter that shows a vector of a result as a flat array, which keeps the result alive.
template <class Result, class T>
auto shared_vector(std::vector<T> Result::* member) {
  return [member](const py::object& self) {
    std::vector<T>& values = self.cast<Result&>().*member;
    return py::array_t<T>(std::ssize(values), values.data(), self);
  };
}

void bind_table_scanner(py::module_& module) {
  py::class_<io::Row>(module, "ScannedRow")
      .def_readonly("cells", &io::Row::cells)
      .def_readonly("begin", &io::Row::begin)
      .def_readonly("end", &io::Row::end);
  py::class_<io::TextColumn>(module, "TextColumn")
      .def_readonly("levels", &io::TextColumn::levels)
      .def_property_readonly("codes", shared_vector(&io::TextColumn::codes));
  py::class_<io::Table>(module, "ScannedTable")
      .def_property_readonly("numbers", shared_vector(&io::Table::numbers))
      .def_readonly("texts", &io::Table::texts)
      .def_property_readonly("offsets", shared_vector(&io::Table::offsets))
      .def_readonly("doubt", &io::Table::doubt);

  module.def("next_row", io::next_row, py::arg("text"), py::arg("offset"), py::arg("separator"));
  module.def(
      "scan_table",
      [](std::string_view text, Index offset, char separator, char decimal,
         std::vector<Index> slots, Index least_cells, int n_threads) {
        const io::TableLayout layout{offset, separator, decimal, std::move(slots), least_cells};
        return released(n_threads,
                        [&](auto& execution) { return io::scan_table(text, layout, execution); });
      },
      py::arg("text"), py::arg("offset"), py::arg("separator"), py::arg("decimal"),
      py::arg("slots"), py::arg("least_cells"), py::arg("n_threads"));
}

void bind_tps_scanner(py::module_& module) {
  py::class_<io::TpsField>(module, "TpsField")
      .def_readonly("key", &io::TpsField::key)
      .def_readonly("name", &io::TpsField::name)
      .def_readonly("values", &io::TpsField::values);
  py::class_<io::TpsTraces>(module, "TpsTraces")
      .def_property_readonly("points", shared_vector(&io::TpsTraces::points))
      .def_readonly("owners", &io::TpsTraces::owners)
      .def_readonly("sizes", &io::TpsTraces::sizes);
  py::class_<io::TpsFile>(module, "TpsFile")
      .def_readonly("k", &io::TpsFile::k)
      .def_readonly("m", &io::TpsFile::m)
      .def_property_readonly("coords", shared_vector(&io::TpsFile::coords))
      .def_property_readonly("scales", shared_vector(&io::TpsFile::scales))
      .def_readonly("fields", &io::TpsFile::fields)
      .def_readonly("curves", &io::TpsFile::curves)
      .def_readonly("outlines", &io::TpsFile::outlines);

  module.def(
      "scan_tps",
      [](std::string_view text) {
        return released(1, [&](auto& execution) { return io::scan_tps(text, execution); });
      },
      py::arg("text"));
}

}  // namespace

void bind_io(py::module_& module) {
  bind_table_scanner(module);
  bind_tps_scanner(module);

  module.def("line_at", io::line_at, py::arg("text"), py::arg("offset"));

  module.def(
      "parse_numbers",
      [](const std::vector<std::string_view>& cells, char decimal) {
        constexpr io::Number kNoNumber{std::numeric_limits<double>::infinity()};
        std::vector<double> values;
        values.reserve(cells.size());
        for (const std::string_view cell : cells) {
          values.push_back(io::parse_number(cell, decimal).value_or(kNoNumber).value);
        }
        return to_array(std::move(values));
      },
      py::arg("cells"), py::arg("decimal"));

  module.def(
      "format_rows",
      [](const Doubles& rows, char separator) {
        return io::format_rows(as_span(rows), rows.shape(1), separator);
      },
      py::arg("rows"), py::arg("separator"));
}

}  // namespace kendall_ext::bindings
