#include <libtune/report/print_occupancy.hpp>

namespace tune {

void write_fields(RecordWriter& writer, const Occupancy& occupancy) {
  writer.field("active_blocks_per_sm", occupancy.active_blocks_per_sm);
  writer.field("active_warps_per_sm", occupancy.active_warps_per_sm);
  writer.field("max_warps_per_sm", occupancy.max_warps_per_sm);
  writer.field("occupancy", occupancy.occupancy);
  writer.field("limiters", occupancy.limiters());
  writer.field("needs_opt_in", occupancy.needs_opt_in);
}

void write_fields(RecordWriter& writer, const ClusterFit& fit) {
  writer.field("blocks_per_cluster", fit.blocks_per_cluster);
  writer.field("resident_clusters", fit.resident_clusters);
  writer.field("shared_bytes_per_cluster", fit.shared_bytes_per_cluster);
  writer.field("effective_occupancy", fit.effective_occupancy);
  writer.field("idle_sms", fit.idle_sms);
  writer.field("needs_non_portable_opt_in", fit.needs_non_portable_opt_in);
  writer.field("layout_is_assumed", fit.layout_is_assumed);
}

void write_advice(RecordWriter& writer, const LaunchReport& report) {
  writer.field("can_launch", report.refusals.empty());
  writer.field("limits", [&] {
    for (std::size_t i = 0; i < limit_count; ++i) {
      const int blocks = report.occupancy.blocks_by_limit[i];
      if (blocks != unlimited) writer.field(to_string(static_cast<Limit>(i)), blocks);
    }
  });
  writer.objects("refusals", report.refusals, [&](const Refusal& refusal) {
    writer.field("limit", refusal.limit);
    writer.field("resource", refusal.resource);
    writer.field("demand", refusal.demand);
    writer.field("capacity", refusal.capacity);
    writer.field("message", refusal.message);
  });
  writer.objects("cliffs", report.cliffs, [&](const Cliff& cliff) {
    writer.field("resource", cliff.resource);
    writer.field("value", cliff.value);
    writer.field("most", cliff.most);
    writer.field("headroom", cliff.most - cliff.value);
    writer.field("blocks_beyond", cliff.blocks_beyond);
  });
  for (const bool can_launch : {false, true}) {
    writer.objects(can_launch ? "to_gain_a_block" : "nearest_launches",
                   can_launch == report.refusals.empty() ? report.remedies : std::vector<Remedy>(),
                   [&](const Remedy& remedy) {
                     for (const Change& change : remedy) writer.field(change.resource, change.to);
                   });
  }
}

void write_device_summary(RecordWriter& writer, const Device& device) {
  writer.field("device", device.id);
  writer.field("architecture", device.architecture.name);
  writer.field("sm_count", when(device.sm_count > 0, device.sm_count));
  writer.field("reference_part", when(!device.reference_part.empty(), device.reference_part));
}

void write_fields(RecordWriter& writer, const OccupancyAnswer& answer) {
  const LaunchReport& report = answer.report;
  const Block& block = report.launch.resources;
  write_device_summary(writer, answer.device);
  writer.field("block", report.launch.block);
  writer.field("threads", block.threads);
  writer.field("registers", when(answer.registers_known, block.registers));
  writer.field("shared_bytes",
               std::int64_t{block.static_shared_bytes} + block.dynamic_shared_bytes);
  writer.field("dynamic_shared_bytes", block.dynamic_shared_bytes);
  write_fields(writer, report.occupancy);
  writer.field("occupancy_is_upper_bound", !answer.registers_known);
  writer.field("grid", report.launch.grid);
  writer.field("waves", when(report.waves.has_value(), report.waves.value_or(Waves()).waves));
  writer.field("last_wave_fill",
               when(report.waves.has_value(), report.waves.value_or(Waves()).last_wave_fill));
  writer.field("max_cooperative_grid",
               when(report.fit.has_value(), report.fit.value_or(ClusterFit()).resident_blocks()));
  if (report.launch.cluster != one_by_one) {
    writer.field("cluster", report.launch.cluster);
    if (report.fit) write_fields(writer, *report.fit);
  }
  if (answer.budget) {
    writer.field("keep_blocks", answer.budget->blocks);
    writer.field("most_registers", answer.budget->most_registers);
    writer.field("most_dynamic_shared_bytes", answer.budget->most_dynamic_shared_bytes);
  }
  if (answer.is_sweep)
    writer.field("best_block_size", when(report.refusals.empty(), block.threads));
}

}  // namespace tune
