#include <libtune/model/detail/block_cost.hpp>

#include <libtune/model/cost_parts.hpp>
#include <libtune/model/detail/access_pattern.hpp>

namespace tune::model {
namespace {

// Documented for every supported GPU.
constexpr int bank_bytes = 4;
constexpr int bank_count = 32;
constexpr int sector_bytes = 32;

constexpr Bounds amount{.least = 0, .whole = false};
constexpr Bounds at_least_one{.least = 1, .whole = false};

Formula fact(const WorkFacts& facts, std::string_view key, Formula fallback, Inputs& inputs,
             const Bounds& bounds = amount) {
  const auto found = facts.find(key);
  return found == facts.end() ? fallback : inputs.read(found->second, bounds);
}

// Per warp.
struct Traffic {
  Formula instructions;
  Formula shared_cycles;
  Formula l1_cycles;
  Formula loaded_bytes;
  Formula stored_bytes;
  /// In whole cache lines, which is the most that the loads can fetch.
  Formula loaded_line_bytes;
};

Pattern<Formula> pattern_of(const Access& access, const LaunchFormulas& launch,
                            const Architecture& a, Inputs& inputs) {
  constexpr Bounds distance{.least = 0, .most = 1e15, .whole = false};
  const Formula bytes =
      fact(access.facts, "bytes", inputs.number(4), inputs, {.least = 1, .most = 64});
  const Formula stride = fact(access.facts, "stride", bytes, inputs, distance);
  if (!access.facts.contains("row_stride"))
    return {bytes, stride, inputs.number(0), inputs.number(a.max_threads_per_block)};
  const Formula row_threads = fact(access.facts, "row_threads", launch.block[0], inputs, amount);
  return {bytes, stride, fact(access.facts, "row_stride", stride, inputs, distance),
          clamp(floor(row_threads), 1, a.max_threads_per_block)};
}

void add_access(Traffic& traffic, const Access& access, const LaunchFormulas& launch,
                const Architecture& a, Inputs& inputs) {
  const Formula count = fact(access.facts, "count", inputs.number(1), inputs);
  if (count.range().high == 0) return;
  const Pattern<Formula> pattern = pattern_of(access, launch, a, inputs);
  const double warp = a.warp_size;
  // An instruction takes no less than its addresses need to go in, or its results to come back,
  // which they do at twice the rate of the memory behind them.
  const auto cycles = [&](Formula served_bytes, double lanes, double bytes_per_cycle) {
    const Formula served = served_bytes * (1 / bytes_per_cycle);
    return count * max(max(pattern.bytes * (warp / 2 / bytes_per_cycle), warp / lanes), served);
  };
  traffic.instructions = traffic.instructions + count;
  if (access.kind == Access::Kind::shared_load || access.kind == Access::Kind::shared_store) {
    const Formula served_bytes =
        transactions({a.warp_size, bank_bytes, bank_count}, pattern) * (bank_bytes * bank_count);
    traffic.shared_cycles =
        traffic.shared_cycles + cycles(served_bytes, a.shared_lanes, a.shared_bytes_per_cycle);
    return;
  }
  const Formula line_bytes =
      transactions({a.warp_size, a.l1_line_bytes}, pattern) * a.l1_line_bytes;
  traffic.l1_cycles = traffic.l1_cycles + cycles(line_bytes, a.l1_lanes, a.l1_bytes_per_cycle);
  if (access.kind == Access::Kind::global_load)
    traffic.loaded_line_bytes = traffic.loaded_line_bytes + count * line_bytes;
  Formula& moved =
      access.kind == Access::Kind::global_load ? traffic.loaded_bytes : traffic.stored_bytes;
  moved = moved + count * (transactions({a.warp_size, sector_bytes}, pattern) * sector_bytes);
}

Formula tensor_cycles_per_step(const WorkFacts& facts, const Device& device, Inputs& inputs) {
  const Architecture& a = device.architecture;
  const double fp16_rate = tensor_fp16_rate(device);
  const Formula asynchronous = fact(facts, "tensor_async", inputs.number(0), inputs);
  const Formula slowdown = select(asynchronous, 1, 1 / a.tensor_synchronous_share);
  Formula cycles = inputs.number(0);
  for (const auto& [key, share] : {std::pair{"tensor_fp16", 1.0},
                                   {"tensor_tf32", a.tensor_tf32_share},
                                   {"tensor_8bit", a.tensor_8bit_share},
                                   {"tensor_fp4", a.tensor_fp4_share}}) {
    // Without a tensor unit for the type, the ordinary lanes do the work.
    const Formula cost = fp16_rate * share > 0 ? slowdown * (1 / (fp16_rate * share))
                                               : inputs.number(1 / a.fp32_lanes);
    cycles = cycles + fact(facts, key, inputs.number(0), inputs) * cost;
  }
  return cycles;
}

}  // namespace

BlockCost block_cost(const WorkDescription& work, const LaunchFormulas& launch,
                     const Device& device, Inputs& inputs) {
  const Architecture& a = device.architecture;
  const Formula zero = inputs.number(0);
  const Formula one = inputs.number(1);
  const auto read = [&](std::string_view key, Formula fallback, const Bounds& bounds = amount) {
    return fact(work.facts, key, fallback, inputs, bounds);
  };
  const Formula steps = read("steps", one);

  Traffic each_step{zero, zero, zero, zero, zero, zero};
  Traffic once = each_step;
  bool loads_in_loop = false;
  for (const Access& access : work.accesses) {
    add_access(access.once ? once : each_step, access, launch, a, inputs);
    loads_in_loop = loads_in_loop || (access.kind == Access::Kind::global_load && !access.once);
  }
  // A spilled register is stored and loaded again in each step, and its store goes through to L2.
  const Formula spilled = launch.spilled_registers + read("spilled_registers", zero);
  each_step.instructions = each_step.instructions + spilled * 2;
  each_step.l1_cycles = each_step.l1_cycles + spilled * (2.0 * a.warp_size / a.l1_lanes);
  each_step.stored_bytes = each_step.stored_bytes + spilled * (4.0 * a.warp_size);

  Formula arithmetic = zero;
  Formula busiest_pipe = zero;
  for (const auto& [key, lanes] : {std::pair{"fp32", a.fp32_lanes},
                                   {"fp64", a.fp64_lanes},
                                   {"fp16", a.fp16_lanes},
                                   {"integer", a.integer_lanes},
                                   {"special", a.special_lanes}}) {
    const Formula count = read(key, zero);
    arithmetic = arithmetic + count;
    busiest_pipe = max(busiest_pipe, count * (a.warp_size / lanes));
  }
  // A block's total, from a warp's amounts. The steps come in last, since it is they that change
  // from one problem to the next.
  const auto whole_life = [&](Formula in_step, Formula outside_loop) {
    return in_step * launch.warps * steps + outside_loop * launch.warps;
  };
  const double cycles_to_issue = 1 / a.issue_per_cycle;
  const Formula issue_cycles = whole_life((arithmetic + each_step.instructions) * cycles_to_issue,
                                          once.instructions * cycles_to_issue);
  Formula footprint = read("footprint_bytes", each_step.loaded_bytes * launch.warps);
  // A step cannot read more than its loads fetch, whatever the spec says.
  if (loads_in_loop && work.facts.contains("footprint_bytes"))
    footprint = min(footprint, each_step.loaded_line_bytes * launch.warps);
  const Formula l2_bytes = (footprint + each_step.stored_bytes * launch.warps) * steps +
                           (once.stored_bytes + once.loaded_bytes) * launch.warps;
  const Formula stages = read("stages", one, at_least_one);
  const Formula round_trips =
      read("round_trips", loads_in_loop || work.facts.contains("footprint_bytes") ? one : zero);
  const Formula barriers = read("barriers", zero);
  return {.issue_cycles = max(issue_cycles, whole_life(busiest_pipe, zero)),
          .tensor_cycles = tensor_cycles_per_step(work.facts, device, inputs) * steps,
          .shared_cycles = whole_life(each_step.shared_cycles, once.shared_cycles),
          .l1_cycles = whole_life(each_step.l1_cycles, once.l1_cycles),
          .l2_bytes = l2_bytes,
          .dram_bytes = read("dram_bytes", l2_bytes * launch.grid_blocks),
          .atomic_cycles = zero,
          .chain_cycles = arithmetic *
                          (a.arithmetic_latency_cycles / read("independent", one, at_least_one)) *
                          steps,
          .round_trips = round_trips * steps,
          .stages = stages,
          .barriers = barriers * steps};
}

BlockCost block_cost(const EvidenceTable& evidence, Inputs& inputs) {
  const Formula zero = inputs.number(0);
  BlockCost cost{zero, zero, zero, zero, zero, zero, zero, zero, zero, zero, zero};
  const Formula row = row_of(evidence, zero.graph());
  for (std::size_t part = 0; part < cost_parts<double>.size(); ++part) {
    std::vector<double> column;
    column.reserve(evidence.rows.size());
    for (const Evidence& each : evidence.rows)
      column.push_back(each.cost.*cost_parts<double>[part].second);
    cost.*cost_parts<Formula>[part].second = look_up(std::move(column), row);
  }
  cost.stages = max(cost.stages, 1);
  return cost;
}

}  // namespace tune::model
