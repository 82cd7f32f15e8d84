#include <limits>

#include "../src/io/table.hpp"
#include "../src/io/text.hpp"
#include "../src/io/tps.hpp"
#include "common.hpp"

// The scanners serve the Python readers alone, so their headers are not public.

namespace kendall_ext::bindings {

void bind_io(py::module_& module) {
  module.def("line_at", io::line_at);

  module.def("parse_numbers", [](const std::vector<std::string_view>& cells, char decimal) {
    constexpr io::Number kNoNumber{std::numeric_limits<double>::infinity()};
    std::vector<double> values;
    values.reserve(cells.size());
    for (const std::string_view cell : cells) {
      values.push_back(io::parse_number(cell, decimal).value_or(kNoNumber).value);
    }
    return to_array(std::move(values));
  });

  module.def("format_rows", [](const Doubles& rows, char separator) {
    return io::format_rows(as_span(rows), rows.shape(1), separator);
  });

  module.def("next_row", [](std::string_view text, Index offset, char separator) {
    const io::Row row = io::next_row(text, offset, separator);
    return py::make_tuple(row.cells, row.begin, row.end);
  });

  module.def("scan_table", [](std::string_view text, Index offset, char separator, char decimal,
                              std::vector<Index> slots, Index least_cells) {
    const io::TableLayout layout{offset, separator, decimal, std::move(slots), least_cells};
    io::Table table =
        released(0, [&](auto& execution) { return io::scan_table(text, layout, execution); });
    py::list texts;
    for (io::TextColumn& column : table.texts) {
      texts.append(py::make_tuple(column.levels, to_array(std::move(column.codes))));
    }
    return py::make_tuple(to_array(std::move(table.numbers)), texts,
                          to_array(std::move(table.offsets)));
  });

  module.def("scan_tps", [](std::string_view text) {
    io::TpsFile file = released(0, [&](auto& execution) { return io::scan_tps(text, execution); });
    py::list fields;
    for (const io::TpsField& field : file.fields) {
      fields.append(py::make_tuple(field.key, field.name, field.values));
    }
    const Index n = std::ssize(file.scales);
    const Index k = std::ssize(file.coords) / (n * file.m);
    return py::make_tuple(to_array(std::move(file.coords), {n, k, file.m}), file.blocks,
                          to_array(std::move(file.scales)), fields,
                          py::make_tuple(to_array(std::move(file.outline_coords)),
                                         file.outline_owners, file.outline_sizes));
  });
}

}  // namespace kendall_ext::bindings
