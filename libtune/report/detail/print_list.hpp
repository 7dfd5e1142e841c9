#pragma once

#include <libtune/format/csv_writer.hpp>
#include <libtune/format/json_writer.hpp>

namespace tune {

template <class Item>
void print_json(Output& out, const Item& item) {
  JsonWriter writer(out);
  writer.value([&] { write_fields(writer, item); });
}

/// Prints items that have a `write_fields`: as CSV rows, or as a JSON list under `name`.
template <class Items>
void print_records(Output& out, std::string_view name, const Items& items, Format format) {
  if (format == Format::csv) {
    CsvWriter writer(out);
    for (const auto& item : items) writer.value([&] { write_fields(writer, item); });
    return;
  }
  JsonWriter writer(out);
  writer.value(
      [&] { writer.objects(name, items, [&](const auto& item) { write_fields(writer, item); }); });
}

}  // namespace tune
