#include <libtune/report/print_occupancy.hpp>

#include <libtune/base/text.hpp>
#include <libtune/format/html_page.hpp>
#include <libtune/report/detail/occupancy_plots.hpp>
#include <libtune/report/detail/print_list.hpp>
#include <libtune/report/print_devices.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

namespace tune {

void write_fields(RecordWriter& writer, const BlockSizeChoice& choice) {
  writer.field("threads", choice.threads);
  writer.field("dynamic_shared_bytes", choice.dynamic_shared_bytes);
  write_fields(writer, choice.occupancy);
}

namespace {

void describe_clusters(const Device& device, const LaunchReport& report,
                       std::vector<std::string>& lines) {
  const ClusterFit& fit = *report.fit;
  lines.push_back(
      fmt::format("Clusters of {}: {} resident ({} blocks), with {} shared bytes each; {} SMs "
                  "idle, effective occupancy {}.",
                  describe(report.launch.cluster), fit.resident_clusters, fit.resident_blocks(),
                  fit.shared_bytes_per_cluster, fit.idle_sms, percent(fit.effective_occupancy)));
  if (fit.blocks_per_cluster > 2) {
    lines.push_back(
        fmt::format("That is an estimate, from {} GPCs of {} SMs; --gpc-layout gives a card's own.",
                    fit.layout_is_assumed ? "an assumed layout of" : "a layout of",
                    fmt::join(gpc_layout(device).sms, ",")));
  }
  if (fit.needs_non_portable_opt_in) {
    lines.push_back(
        fmt::format("Clusters above {} blocks need the non-portable opt-in "
                    "(cudaFuncAttributeNonPortableClusterSizeAllowed).",
                    device.architecture.max_cluster_portable));
  }
}

std::string title_of(const OccupancyAnswer& answer) {
  const Block& block = answer.report.launch.resources;
  return fmt::format(
      "{}: {} threads{}, {} registers, {} shared bytes", describe(answer.device),
      describe(answer.report.launch.block),
      answer.is_sweep && answer.report.refusals.empty() ? " (the best block size)" : "",
      answer.registers_known ? std::to_string(block.registers) : "unknown",
      std::int64_t{block.static_shared_bytes} + block.dynamic_shared_bytes);
}

std::vector<std::string> lines_of(const OccupancyAnswer& answer) {
  std::vector<std::string> lines = describe(answer.device, answer.report);
  if (!answer.registers_known)
    lines.emplace_back("Registers are unknown, so the occupancy is an upper bound.");
  if (const auto& budget = answer.budget) {
    const auto most = [](const std::optional<int>& amount, const char* what) {
      return amount ? fmt::format("at most {} {}", *amount, what)
                    : fmt::format("cutting {} alone is not enough", what);
    };
    lines.push_back(fmt::format("To keep {} blocks per SM: {}; {}.", budget->blocks,
                                most(budget->most_registers, "registers"),
                                most(budget->most_dynamic_shared_bytes, "dynamic shared bytes")));
  }
  return lines;
}

std::vector<TableColumn> cliff_columns(const std::vector<Cliff>& cliffs) {
  return {
      {"resource", [&](std::size_t i) { return cliffs[i].resource; }, true},
      {"now", [&](std::size_t i) { return std::to_string(cliffs[i].value); }},
      {"can grow to", [&](std::size_t i) { return std::to_string(cliffs[i].most); }},
      {"headroom", [&](std::size_t i) { return std::to_string(cliffs[i].most - cliffs[i].value); }},
      {"blocks/SM beyond", [&](std::size_t i) { return std::to_string(cliffs[i].blocks_beyond); }}};
}

std::vector<TableColumn> sweep_columns(const std::vector<BlockSizeChoice>& sizes) {
  return {
      {"threads", [&](std::size_t i) { return std::to_string(sizes[i].threads); }},
      {"dynamic shared",
       [&](std::size_t i) { return std::to_string(sizes[i].dynamic_shared_bytes); }},
      {"blocks/SM",
       [&](std::size_t i) { return std::to_string(sizes[i].occupancy.active_blocks_per_sm); }},
      {"warps/SM",
       [&](std::size_t i) { return std::to_string(sizes[i].occupancy.active_warps_per_sm); }},
      {"occupancy", [&](std::size_t i) { return percent(sizes[i].occupancy.occupancy); }},
      {"limited by", [&](std::size_t i) { return describe(sizes[i].occupancy.limiters()); }, true}};
}

void print_page(Output& out, const OccupancyAnswer& answer) {
  html::begin_page(out, title_of(answer));
  html::paragraphs(out, lines_of(answer));
  if (!answer.report.cliffs.empty())
    html::table(out, cliff_columns(answer.report.cliffs), answer.report.cliffs.size());
  html::heading(out, "One resource at a time");
  html::plots(out, html::occupancy_plots(answer.device, answer.report, answer.block_sizes));
  html::heading(out, "Block sizes");
  html::table(out, sweep_columns(answer.block_sizes), answer.block_sizes.size());
  html::end_page(out);
}

}  // namespace

std::string describe(const Dimensions& dimensions) {
  std::string text = std::to_string(dimensions[0]);
  if (dimensions[1] != 1 || dimensions[2] != 1) text += "x" + std::to_string(dimensions[1]);
  return dimensions[2] != 1 ? text + "x" + std::to_string(dimensions[2]) : text;
}

std::string describe(const std::vector<Limit>& limits) {
  std::string text;
  for (const Limit limit : limits) text.append(text.empty() ? "" : ", ").append(to_string(limit));
  return text;
}

std::string describe(const std::vector<Remedy>& remedies) {
  std::vector<std::string> ways;
  for (const Remedy& remedy : remedies) {
    std::vector<std::string> changes;
    for (const Change& change : remedy)
      changes.push_back(fmt::format("{} {} -> {}", change.resource, change.from, change.to));
    ways.push_back(join(changes, " and "));
  }
  return join(ways, ", or ");
}

std::vector<std::string> describe(const Device& device, const LaunchReport& report) {
  std::vector<std::string> lines;
  for (const Refusal& refusal : report.refusals)
    lines.push_back("Cannot launch: " + refusal.message + ".");
  if (!report.refusals.empty()) {
    if (!report.remedies.empty())
      lines.push_back("The nearest launch that can: " + describe(report.remedies) + ".");
    return lines;
  }
  const Occupancy& fit = report.occupancy;
  lines.push_back(fmt::format("Occupancy {}: {} per SM, {} of {} warps, limited by {}.",
                              percent(fit.occupancy), counted(fit.active_blocks_per_sm, "block"),
                              fit.active_warps_per_sm, fit.max_warps_per_sm,
                              describe(fit.limiters())));
  std::vector<std::string> limits;
  for (std::size_t i = 0; i < limit_count; ++i) {
    if (fit.blocks_by_limit[i] != unlimited)
      limits.push_back(
          fmt::format("{} {}", to_string(static_cast<Limit>(i)), fit.blocks_by_limit[i]));
  }
  lines.push_back("Blocks that each limit allows: " + join(limits) + ".");
  if (fit.needs_opt_in) {
    lines.push_back(
        fmt::format("Shared memory above {} bytes needs the opt-in "
                    "(cudaFuncAttributeMaxDynamicSharedMemorySize).",
                    device.architecture.shared_bytes_per_block));
  }
  if (report.fit && report.fit->blocks_per_cluster > 1) describe_clusters(device, report, lines);
  if (report.waves && report.launch.grid) {
    lines.push_back(fmt::format("A grid of {} blocks is {:.2f} waves; the last is {} full.",
                                describe(*report.launch.grid), report.waves->waves,
                                percent(report.waves->last_wave_fill)));
  }
  if (report.fit)
    lines.push_back(
        fmt::format("The largest cooperative grid is {} blocks.", report.fit->resident_blocks()));
  if (!report.remedies.empty())
    lines.push_back("To gain a block: " + describe(report.remedies) + ".");
  return lines;
}

void print(Output& out, const OccupancyAnswer& answer, Format format) {
  if (format == Format::html) return print_page(out, answer);
  if (format == Format::csv && answer.is_sweep)
    return print_records(out, "", answer.block_sizes, format);
  if (format == Format::csv) return print_records(out, "", std::span(&answer, 1), format);
  if (format == Format::json) {
    JsonWriter writer(out);
    return writer.value([&] { write_in_full(writer, answer); });
  }
  out << title_of(answer) << "\n\n";
  for (const std::string& line : lines_of(answer)) out << line << '\n';
  if (!answer.report.cliffs.empty())
    print_table(out << '\n', cliff_columns(answer.report.cliffs), answer.report.cliffs.size());
  if (answer.is_sweep)
    print_table(out << '\n', sweep_columns(answer.block_sizes), answer.block_sizes.size());
}

void write_in_full(RecordWriter& writer, const OccupancyAnswer& answer) {
  write_fields(writer, answer);
  write_advice(writer, answer.report);
  if (answer.is_sweep)
    writer.objects("sweep", answer.block_sizes,
                   [&](const BlockSizeChoice& choice) { write_fields(writer, choice); });
}

}  // namespace tune
