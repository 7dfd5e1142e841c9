#include <libtune/io/print_inspection.hpp>

#include <libtune/core/text.hpp>
#include <libtune/io/print_list.hpp>
#include <libtune/io/print_occupancy.hpp>
#include <libtune/io/text_table.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tune {

void write_fields(RecordWriter& writer, const Inspection& inspection) {
  const CompiledKernel& kernel = inspection.kernel;
  const std::optional<Cliff> cliff = inspection.nearest_cliff();
  writer.field("file", inspection.file);
  writer.field("name", kernel.name());
  writer.field("symbol", kernel.symbol);
  writer.field("architecture", kernel.architecture);
  writer.field("registers", kernel.registers);
  writer.field("static_shared_bytes", kernel.static_shared_bytes);
  writer.field("dynamic_shared_bytes", kernel.dynamic_shared_bytes);
  writer.field("barriers", kernel.barriers);
  writer.field("stack_bytes", kernel.stack_bytes);
  writer.field("spill_store_bytes", kernel.spill_store_bytes);
  writer.field("spill_load_bytes", kernel.spill_load_bytes);
  writer.field("wgmma_serialised", kernel.wgmma_serialised);
  writer.field("threads", inspection.report.launch.resources.threads);
  writer.field("threads_source", inspection.threads_source);
  write_fields(writer, inspection.report.occupancy);
  writer.field("occupancy_is_upper_bound", !kernel.dynamic_shared_bytes);
  writer.field("cliff_resource", when(cliff.has_value(), cliff.value_or(Cliff()).resource));
  writer.field("cliff_most", when(cliff.has_value(), cliff.value_or(Cliff()).most));
}

void print(Output& out, const std::vector<Inspection>& inspections, Format format) {
  if (format != Format::table) return print_records(out, "kernels", inspections, format);
  using Row = const Inspection&;
  std::vector<TableColumn> columns;
  const auto add = column_adder(columns, inspections);
  const auto any = [&](auto test) { return std::ranges::any_of(inspections, test); };
  const auto known = [](const std::optional<int>& number) {
    return number ? std::to_string(*number) : "unknown";
  };
  add("target", [](Row i) { return i.kernel.architecture; }, true);
  add("regs", [](Row i) { return std::to_string(i.kernel.registers); });
  add("static", [](Row i) { return std::to_string(i.kernel.static_shared_bytes); });
  add("dynamic", [=](Row i) { return known(i.kernel.dynamic_shared_bytes); });
  add("stack", [](Row i) { return std::to_string(i.kernel.stack_bytes); });
  if (any([](Row i) { return i.kernel.spill_store_bytes > 0; }))
    add("spill stores", [=](Row i) { return known(i.kernel.spill_store_bytes); });
  add("threads", [](Row i) {
    return fmt::format("{} ({})", i.report.launch.resources.threads, i.threads_source);
  });
  add("blocks/SM", [](Row i) { return std::to_string(i.report.occupancy.active_blocks_per_sm); });
  add("occupancy", [](Row i) {
    return (i.kernel.dynamic_shared_bytes ? "" : "<=") + percent(i.report.occupancy.occupancy);
  });
  add(
      "nearest cliff",
      [](Row i) {
        const std::optional<Cliff> cliff = i.nearest_cliff();
        return cliff ? fmt::format("{} > {}", cliff->resource, cliff->most)
                     : "cannot launch: " + describe(i.report.occupancy.limiters());
      },
      true);
  add(
      "kernel",
      [](Row i) {
        return i.kernel.name() + (i.kernel.wgmma_serialised ? " (wgmma serialised)" : "");
      },
      true);
  print_table(out, columns, inspections.size());
  if (any([](Row i) { return !i.kernel.dynamic_shared_bytes; })) {
    out << "\nCompilers do not know dynamic shared memory, so the occupancy is an upper bound; "
           "--shared gives it.\n";
  }
  if (any([](Row i) { return i.threads_source == "best"; }))
    out << "Where the block size is not known, the best is shown; --block gives it.\n";
}

}  // namespace tune
