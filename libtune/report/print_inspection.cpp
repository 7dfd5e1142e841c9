#include <libtune/report/print_inspection.hpp>

#include <libtune/base/text.hpp>
#include <libtune/format/text_table.hpp>
#include <libtune/report/detail/print_list.hpp>
#include <libtune/report/print_occupancy.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tune {
namespace {

std::string number_or_unknown(const std::optional<int>& number) {
  return number ? std::to_string(*number) : "unknown";
}

std::string describe_cliff(const Inspection& inspection) {
  if (!inspection.report) return "unknown";
  if (inspection.cannot_launch())
    return "cannot launch: " + describe(inspection.report->occupancy.limiters());
  const std::optional<Cliff> cliff = inspection.nearest_cliff();
  return cliff ? fmt::format("{} > {}", cliff->resource, cliff->most) : "";
}

std::vector<TableColumn> inspection_columns(const std::vector<Inspection>& inspections) {
  using Row = const Inspection&;
  std::vector<TableColumn> columns;
  const auto add = column_adder(columns, inspections);
  const auto add_if_any = [&](const char* title, int CompiledKernel::* field) {
    if (std::ranges::any_of(inspections, [=](Row i) { return i.kernel.*field > 0; }))
      add(title, [=](Row i) { return std::to_string(i.kernel.*field); });
  };
  add(
      "target", [](Row i) { return i.kernel.has_target() ? i.kernel.architecture : "unknown"; },
      true);
  add("regs", [](Row i) { return std::to_string(i.kernel.registers); });
  add_if_any("AGPRs", &CompiledKernel::accumulator_registers);
  add_if_any("SGPRs", &CompiledKernel::scalar_registers);
  add("static", [](Row i) { return std::to_string(i.kernel.static_shared_bytes); }).need =
      Need::useful;
  add("dynamic", [](Row i) { return number_or_unknown(i.kernel.dynamic_shared_bytes); }).need =
      Need::minor;
  add_if_any("tmem", &CompiledKernel::tensor_memory_columns);
  add("stack", [](Row i) { return std::to_string(i.kernel.stack_bytes); }).need = Need::minor;
  if (std::ranges::any_of(inspections, [](Row i) { return i.kernel.spill_store_bytes > 0; }))
    add("spill stores", [](Row i) { return number_or_unknown(i.kernel.spill_store_bytes); }).need =
        Need::useful;
  add("threads", [](Row i) {
    return i.threads ? fmt::format("{} ({})", i.threads->threads, i.threads->source) : "unknown";
  }).need = Need::useful;
  if (std::ranges::any_of(inspections, [](Row i) { return i.kernel.cluster != one_by_one; }))
    add("cluster", [](Row i) { return describe(i.kernel.cluster); }).need = Need::spare;
  add("blocks/SM", [](Row i) {
    return i.report ? std::to_string(i.report->occupancy.active_blocks_per_sm) : "unknown";
  }).need = Need::useful;
  add("occupancy", [](Row i) -> std::string {
    if (!i.report) return "unknown";
    return (i.kernel.dynamic_shared_bytes ? "" : "<=") + percent(i.report->occupancy.occupancy);
  }).need = Need::minor;
  add("nearest cliff", describe_cliff, true).need = Need::spare;
  add(
      "kernel",
      [](Row i) {
        return i.kernel.name() + (i.kernel.wgmma_serialised == true ? " (wgmma serialised)" : "") +
               (i.kernel.linkage == Linkage::linked ? "" : " (unlinked)");
      },
      true);
  return columns;
}

}  // namespace

void write_fields(RecordWriter& writer, const Inspection& inspection) {
  const CompiledKernel& kernel = inspection.kernel;
  writer.field("file", inspection.file);
  writer.field("name", kernel.name());
  writer.field("symbol", kernel.symbol);
  writer.field("architecture", when(kernel.has_target(), kernel.architecture));
  writer.field("registers", kernel.registers);
  writer.field("static_shared_bytes", kernel.static_shared_bytes);
  writer.field("dynamic_shared_bytes", kernel.dynamic_shared_bytes);
  writer.field("barriers", kernel.barriers);
  writer.field("stack_bytes", kernel.stack_bytes);
  writer.field("spill_store_bytes", kernel.spill_store_bytes);
  writer.field("spill_load_bytes", kernel.spill_load_bytes);
  writer.field("wgmma_serialised", kernel.wgmma_serialised);
  const KnownThreads threads = inspection.threads.value_or(KnownThreads());
  writer.field("threads", when(inspection.threads.has_value(), threads.threads));
  writer.field("threads_source", when(inspection.threads.has_value(), threads.source));
  if (inspection.report) {
    write_fields(writer, inspection.report->occupancy);
  } else {
    for (const char* name : {"active_blocks_per_sm", "active_warps_per_sm", "max_warps_per_sm",
                             "occupancy", "limiters", "needs_opt_in"})
      writer.field(name, std::optional<int>());
  }
  writer.field("occupancy_is_upper_bound",
               !kernel.dynamic_shared_bytes || kernel.linkage == Linkage::unlinked_with_calls);
  const std::optional<Cliff> cliff = inspection.nearest_cliff();
  writer.field("cliff_resource", when(cliff.has_value(), cliff.value_or(Cliff()).resource));
  writer.field("cliff_most", when(cliff.has_value(), cliff.value_or(Cliff()).most));
  writer.field("wgmma_cause", when(!kernel.wgmma_cause.empty(), kernel.wgmma_cause));
  writer.field("accumulator_registers", kernel.accumulator_registers);
  writer.field("scalar_registers", kernel.scalar_registers);
  writer.field("tensor_memory_columns", kernel.tensor_memory_columns);
  writer.field("cluster", kernel.cluster);
  writer.field("linked", kernel.linkage == Linkage::linked);
}

std::vector<std::string> footnotes(const std::vector<Inspection>& inspections) {
  std::vector<std::string> notes;
  const auto add = [&](bool applies, const std::string& note) {
    if (applies && std::ranges::count(notes, note) == 0) notes.push_back(note);
  };
  for (const Inspection& i : inspections) {
    const CompiledKernel& kernel = i.kernel;
    add(!kernel.has_target(), "The file does not name its target; --device gives it.");
    add(kernel.has_target() && !i.report, printable(kernel.architecture) +
                                              " is not in the catalogue, so its kernels have no "
                                              "occupancy; --device takes a device file.");
    add(kernel.linkage != Linkage::linked,
        "Unlinked code does not count what its callees need; inspect what it is linked into.");
    add(i.report && !kernel.dynamic_shared_bytes,
        "Compilers do not know dynamic shared memory, so the occupancy is an upper bound; --shared "
        "gives it.");
    add(i.threads && i.threads->source == "best",
        "Where the block size is not known, the best is shown; --block gives it.");
  }
  return notes;
}

void print(Output& out, const std::vector<Inspection>& inspections, Format format) {
  if (format != Format::table) return print_records(out, "kernels", inspections, format);
  print_table(out, inspection_columns(inspections), inspections.size());
  const std::vector<std::string> notes = footnotes(inspections);
  if (!notes.empty()) out << '\n' << join(notes, "\n") << '\n';
}

}  // namespace tune
