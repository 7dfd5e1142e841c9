#include <libtune/report/print_space.hpp>

#include <libtune/format/csv_writer.hpp>
#include <libtune/format/json_writer.hpp>
#include <libtune/format/text_table.hpp>

#include <algorithm>

namespace tune {
namespace {

void write_counts(RecordWriter& writer, const std::string& kernel, const Space& space,
                  const Count& valid) {
  writer.field("kernel", kernel);
  writer.field("counts", [&] {
    writer.field("cartesian", space.cartesian());
    writer.field("valid", valid);
  });
}

// The text of each value of an axis, with the title last.
std::vector<std::string> cells_of(const Axis& axis, Format format) {
  std::vector<Value> values = axis.values;
  values.emplace_back(axis.name);
  std::vector<std::string> cells;
  std::size_t width = 0;
  for (const Value& value : values) {
    width = std::max(width, display_width(cells.emplace_back(
                                format == Format::csv ? csv_cell(value) : to_string(value))));
  }
  for (std::string& cell : cells) cell = format == Format::csv ? cell : padded(cell, width, false);
  return cells;
}

}  // namespace

void print_count(Output& out, const std::string& kernel, const Space& space, const Count& valid,
                 Format format) {
  if (format == Format::json) {
    JsonWriter writer(out);
    writer.value([&] { write_counts(writer, kernel, space, valid); });
  } else if (format == Format::csv) {
    out << "cartesian,valid\n" << to_string(space.cartesian()) << ',' << to_string(valid) << '\n';
  } else {
    out << to_string(valid) << '\n';
  }
}

void print_configs(Output& out, const std::string& kernel, const Space& space,
                   const ConfigSource& source, Format format) {
  const Axes& axes = space.axes();
  if (format == Format::json) {
    JsonWriter writer(out);
    return writer.value([&] {
      write_counts(writer, kernel, space, space.count());
      writer.key("configs");
      writer.open(RecordWriter::Nest::list);
      source([&](std::span<const std::uint32_t> indices) {
        writer.value([&] {
          for (std::size_t p = 0; p < axes.size(); ++p)
            writer.field(axes[p].name, axes[p].values[indices[p]]);
        });
      });
      writer.close(RecordWriter::Nest::list);
    });
  }
  // Each value is formatted once, with the separator that follows it.
  std::vector<std::vector<std::string>> cells;
  for (const Axis& axis : axes) {
    const char* separator = &axis == &axes.back() ? "\n" : format == Format::csv ? "," : "  ";
    for (std::string& cell : cells.emplace_back(cells_of(axis, format))) cell += separator;
    out << cells.back().back();
  }
  source([&](std::span<const std::uint32_t> indices) {
    for (std::size_t p = 0; p < axes.size(); ++p) out << cells[p][indices[p]];
  });
}

}  // namespace tune
