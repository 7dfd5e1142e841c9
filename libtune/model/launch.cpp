#include <libtune/model/launch.hpp>

#include <libtune/expr/simd.hpp>
#include <libtune/occupancy/cluster.hpp>
#include <libtune/occupancy/rules.hpp>

#include <algorithm>

namespace tune::model {
namespace {

std::array<Formula, 3> read_dimensions(const std::vector<Expression>& expressions, Inputs& inputs) {
  std::array dimensions{inputs.number(1), inputs.number(1), inputs.number(1)};
  if (expressions.size() > dimensions.size())
    fail(expressions.back(), "there are only three dimensions");
  for (std::size_t i = 0; i < expressions.size(); ++i)
    dimensions[i] = inputs.read(expressions[i], {});
  return dimensions;
}

Formula product_of(const std::array<Formula, 3>& dimensions) {
  return max(dimensions[0], 1) * max(dimensions[1], 1) * max(dimensions[2], 1);
}

// ceil(count / size) - 1, for whole numbers. Half an item is far more than the error of multiplying
// by the inverse, which is several times as fast as dividing, and can be hoisted or shared.
Formula groups_before_the_last(Formula count, Formula size) {
  return floor((count - 0.5) * (1 / size));
}

Formula any_outside(const std::array<Formula, 3>& dimensions, const std::array<int, 3>& most) {
  Formula outside = dimensions[0].lift(0);
  for (std::size_t i = 0; i < most.size(); ++i) {
    outside = max(outside, max(dimensions[i]<1, dimensions[i]> most[i]));
  }
  return outside;
}

// Filling them takes longer than ranking a small space, and the next job is likely on the same GPU.
BatchOccupancy tables_for(const Architecture& architecture) {
  thread_local std::optional<std::pair<Architecture, BatchOccupancy>> last;
  if (!last || last->first != architecture)
    last.emplace(architecture, BatchOccupancy(architecture));
  return last->second;
}

Formula residency(const Architecture& architecture, Formula threads,
                  const std::vector<std::optional<Formula>>& resources) {
  std::vector columns{&BlockColumns::threads};
  expr::Operands operands{threads.id()};
  // Asking for more never gives more blocks, unless it moves a carve-out up a step. One refusal is
  // as good as another here.
  std::vector<expr::Slope> slopes{expr::Slope::falling};
  bool has_carveout = false;
  for (std::size_t i = 0; i < resources.size(); ++i) {
    if (const auto& resource = resources[i]) {
      const int by_default = Block().*resource_keys[i].scalar;
      if (resource->range().low == by_default && resource->range().high == by_default) continue;
      const bool is_limit = i == resource_index("max_threads");
      if (is_limit && resource->id() == threads.id()) continue;
      columns.push_back(resource_keys[i].column);
      operands.push_back(resource->id());
      slopes.push_back(!is_limit                   ? expr::Slope::falling
                       : resource->range().low > 0 ? expr::Slope::rising
                                                   : expr::Slope::irregular);
      has_carveout = has_carveout || i == resource_index("carveout");
    }
  }
  if (has_carveout) slopes.clear();
  auto find_blocks = [columns, batch = tables_for(architecture), &kernels = expr::simd_kernels()](
                         const double* const* in, double* out, std::size_t size) {
    size = (size + expr::simd_padding - 1) / expr::simd_padding * expr::simd_padding;
    std::array<std::array<std::int32_t, expr::column_stride>, resource_keys.size() + 2> integers;
    BlockColumns blocks;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      kernels.narrow(in[i], integers[i].data(), size);
      blocks.*columns[i] = {integers[i].data(), size};
    }
    batch.verdicts(blocks, {integers.back().data(), size});
    kernels.widen(integers.back().data(), out, size);
  };
  const expr::ValueRange range{.low = refusal(Limit::block_size),
                               .high = static_cast<double>(architecture.max_blocks_per_sm),
                               .may_be_real = true};
  return {threads.graph(), threads.graph().external(std::move(find_blocks), std::move(operands),
                                                    range, std::move(slopes))};
}

// The registers that a compiler may give a thread: fewer if launch bounds promise a large block.
Formula register_cap(const Architecture& a, const std::optional<Formula>& max_threads,
                     Inputs& inputs) {
  if (!max_threads) return inputs.number(a.max_registers_per_thread);
  std::vector<double> by_warps{static_cast<double>(a.max_registers_per_thread)};
  for (int threads = a.warp_size; threads <= a.max_threads_per_block; threads += a.warp_size) {
    auto registers = static_cast<int>(by_warps.back());
    while (registers > 1 && rules::by_registers(a, rules::warps_of(a, threads), registers) == 0)
      --registers;
    by_warps.push_back(registers);
  }
  return look_up(std::move(by_warps), ceil(*max_threads * (1.0 / a.warp_size)));
}

// A column of the evidence in the rows that have it, and `otherwise` in the rest.
Formula from_evidence(const EvidenceTable& evidence, Quantity quantity, Formula otherwise) {
  std::vector<double> values;
  std::vector<double> is_known;
  for (const Evidence& row : evidence.rows) {
    values.push_back(row[quantity].value);
    is_known.push_back(row[quantity].is_known() ? 1 : 0);
  }
  const Formula row = row_of(evidence, otherwise.graph());
  return select(look_up(std::move(is_known), row), look_up(std::move(values), row), otherwise);
}

bool has_column(const EvidenceTable& evidence, Quantity quantity) {
  return std::ranges::any_of(evidence.rows,
                             [&](const Evidence& row) { return row[quantity].is_known(); });
}

struct ResourceFormulas {
  std::vector<std::optional<Formula>> resources;
  Formula spilled_registers;
};

ResourceFormulas resources_of(const Kernel& kernel, const Architecture& a, Inputs& inputs,
                              const EvidenceTable& evidence) {
  std::vector<std::optional<Formula>> resources;
  for (const ResourceKey& key : resource_keys) {
    std::optional<Formula>& resource = resources.emplace_back();
    if (const auto& expression = kernel.resources.*key.described)
      resource =
          inputs.read(*expression, {.least = static_cast<double>(key.least), .most = key.most});
  }

  Formula spilled = inputs.number(0);
  std::optional<Formula>& registers = resources[resource_index("registers")];
  if (registers && !kernel.work.empty()) {
    const Formula cap = register_cap(a, resources[resource_index("max_threads")], inputs);
    spilled = max(*registers - cap, 0);
    registers = min(*registers, cap);
  }

  constexpr std::array<std::pair<Quantity, std::size_t>, 6> resource_columns{
      {{Quantity::registers, resource_index("registers")},
       {Quantity::static_shared_bytes, resource_index("static_shared_bytes")},
       {Quantity::dynamic_shared_bytes, resource_index("dynamic_shared_bytes")},
       {Quantity::barriers, resource_index("barriers")},
       {Quantity::max_threads, resource_index("max_threads")},
       {Quantity::tensor_memory_columns, resource_index("tensor_memory_columns")}}};
  for (const auto& [quantity, index] : resource_columns) {
    if (!has_column(evidence, quantity)) continue;
    const Formula undeclared = inputs.number(Block().*resource_keys[index].scalar);
    resources[index] = from_evidence(evidence, quantity, resources[index].value_or(undeclared));
  }
  if (has_column(evidence, Quantity::spilled_registers))
    spilled = from_evidence(evidence, Quantity::spilled_registers, spilled);
  return {std::move(resources), spilled};
}

// The blocks that the whole device holds at once; zero for a cluster that it cannot run.
Formula resident_blocks(const Device& device, Formula blocks_per_sm, Formula cluster_size) {
  const int sizes = std::max(1, device.architecture.max_cluster_non_portable) + 2;
  const GpcLayout layout = gpc_layout(device);
  std::vector<double> table;
  for (int blocks = 0; blocks <= device.architecture.max_blocks_per_sm; ++blocks) {
    for (int size = 0; size < sizes; ++size)
      table.push_back(size * resident_clusters(device, layout, blocks, size));
  }
  return look_up(std::move(table), blocks_per_sm * sizes + min(cluster_size, sizes - 1));
}

}  // namespace

Formula row_of(const EvidenceTable& evidence, expr::Graph& graph) {
  return {graph, graph.index(evidence.row_input, evidence.rows.size() - 1)};
}

LaunchFormulas launch_of(const Kernel& kernel, const Device& device, Inputs& inputs,
                         const EvidenceTable& evidence) {
  if (kernel.launch.block.empty() || kernel.launch.grid.empty()) {
    throw Error({kernel.file},
                "ranking needs a block and a grid: the keys 'block' and 'grid' of [launch]");
  }
  const Architecture& a = device.architecture;
  const auto block = read_dimensions(kernel.launch.block, inputs);
  const auto grid = read_dimensions(kernel.launch.grid, inputs);
  auto cluster = read_dimensions(kernel.launch.cluster, inputs);
  const bool has_compiled_cluster = has_column(evidence, Quantity::cluster_x);
  if (has_compiled_cluster) {
    cluster = {from_evidence(evidence, Quantity::cluster_x, cluster[0]),
               from_evidence(evidence, Quantity::cluster_y, cluster[1]),
               from_evidence(evidence, Quantity::cluster_z, cluster[2])};
  }
  const bool has_clusters = has_compiled_cluster || !kernel.launch.cluster.empty();
  auto [resources, spilled] = resources_of(kernel, a, inputs, evidence);

  const Formula threads = product_of(block);
  // Too many threads in x or y are too many in all, which the residency tables refuse.
  Formula misshapen = max(min(min(block[0], block[1]), block[2]) < 1, block[2] > a.max_block_z);
  if (has_column(evidence, Quantity::required_threads))
    misshapen = max(misshapen,
                    differs(threads, from_evidence(evidence, Quantity::required_threads, threads)));
  const Formula resident =
      select(misshapen, refusal(Limit::block_size), residency(a, threads, resources));
  const Formula bad_grid = any_outside(grid, {a.max_grid_x, a.max_grid_yz, a.max_grid_yz});
  Formula verdict = select(bad_grid, min(resident, refusal(Limit::grid)), resident);

  const double sm_count = require_sm_count(device);
  const Formula grid_blocks = product_of(grid);
  const Formula blocks_per_sm = max(resident, 1);
  // Blocks go to the SMs in turn, so the busiest gets this many over all the waves.
  Formula busiest = groups_before_the_last(grid_blocks, inputs.number(sm_count)) + 1;
  Formula capacity = blocks_per_sm * sm_count;
  if (has_clusters) {
    capacity = resident_blocks(device, blocks_per_sm, product_of(cluster));
    Formula bad_cluster =
        max(capacity < 1, any_outside(cluster, {INT32_MAX, INT32_MAX, INT32_MAX}));
    for (std::size_t i = 0; i < 3; ++i)
      bad_cluster = max(bad_cluster, grid[i] % max(cluster[i], 1) > 0);
    verdict = select(bad_cluster, min(verdict, refusal(Limit::cluster)), verdict);
    busiest = ceil(grid_blocks * blocks_per_sm / max(capacity, 1));
  }
  const Formula full_waves = groups_before_the_last(grid_blocks, max(capacity, 1));
  return {.block = block,
          .grid = grid,
          .cluster = cluster,
          .has_clusters = has_clusters,
          .resources = std::move(resources),
          .verdict = verdict,
          .threads = threads,
          .warps = ceil(threads * (1.0 / a.warp_size)),
          .grid_blocks = grid_blocks,
          .blocks_per_sm = blocks_per_sm,
          .resident_blocks = max(capacity, 1),
          .spilled_registers = spilled,
          .busiest_sm_blocks = busiest,
          .full_waves = full_waves,
          .last_blocks_per_sm = max(busiest - full_waves * blocks_per_sm, 1)};
}

}  // namespace tune::model
