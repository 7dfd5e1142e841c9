#include <libtune/model/scorer.hpp>

#include <libtune/model/detail/launch_score.hpp>
#include <libtune/model/detail/time_model.hpp>

#include <algorithm>
#include <utility>

namespace tune::model {
namespace {

template <class Integer>
Integer saturated(double value) {
  constexpr double most = sizeof(Integer) == 4 ? INT32_MAX : 9e18;
  return static_cast<Integer>(std::clamp(value, -most, most));
}

std::vector<std::vector<double>> evaluate_on(const expr::Graph& graph,
                                             std::span<const expr::NodeId> nodes,
                                             std::span<const Config> configs,
                                             std::span<const KnownResources> known) {
  std::vector<std::vector<std::uint32_t>> indices(configs.empty() ? 0 : configs[0].size());
  std::vector<expr::IndexColumn> columns;
  for (std::size_t p = 0; p < indices.size(); ++p) {
    indices[p].reserve(configs.size());
    for (const Config& config : configs) indices[p].push_back(config.indices()[p]);
    columns.push_back({p, indices[p]});
  }
  std::array<std::vector<std::uint32_t>, known_fields.size()> amounts;
  for (std::size_t f = 0; f < amounts.size() && !known.empty(); ++f) {
    for (const KnownResources& resources : known)
      amounts[f].push_back(static_cast<std::uint32_t>(resources.*known_fields[f]));
    columns.push_back({indices.size() + f, amounts[f]});
  }
  return expr::evaluate_columns(graph, nodes, columns, configs.size());
}

}  // namespace

Scorer::Scorer(expr::Scope& scope, const Kernel& kernel, const Device& device,
               const ModelConstants& constants, std::optional<std::size_t> first_known)
    : graph_(scope.graph()),
      device_(device),
      inputs_(scope),
      launch_(launch_of(kernel, device, inputs_, first_known)) {
  scope.define_node("launch.resident_blocks", launch_.resident_blocks.id());
  blank_.score_is_time = !kernel.work.empty();
  const Score score = blank_.score_is_time
                          ? estimated_time(kernel.work, launch_, device, constants, inputs_)
                          : launch_score(kernel.launch, launch_, device, inputs_);
  scope.check_unused();
  outcome_ = select(inputs_.faulty(), faulty_outcome,
                    select(launch_.verdict > 0, score.total, launch_.verdict))
                 .id();
  details_.push_back(
      {outcome_, [](Estimate& estimate, double outcome) { estimate.score = outcome; }});
  add_launch_details();
  for (const auto& [name, formula] : score.parts) {
    details_.push_back({formula.id(), [i = blank_.breakdown.size()](Estimate& e, double x) {
                          e.breakdown[i].value = x;
                        }});
    blank_.breakdown.push_back({name});
  }
  if (!kernel.launch.cluster.empty()) blank_.cluster_fit.emplace();
  const ResourceDescription& resources = kernel.resources;
  if (resources.registers) blank_.registers_origin = Origin::declared;
  if (resources.static_shared_bytes || resources.dynamic_shared_bytes)
    blank_.shared_origin = Origin::declared;
}

void Scorer::add_launch_details() {
  const auto add = [&](Formula formula, auto store) { details_.push_back({formula.id(), store}); };
  for (std::size_t i = 0; i < 3; ++i) {
    add(launch_.block[i], [i](Estimate& e, double x) { e.block[i] = saturated<std::int64_t>(x); });
    add(launch_.cluster[i],
        [i](Estimate& e, double x) { e.cluster[i] = saturated<std::int64_t>(x); });
    add(launch_.grid[i], [i](Estimate& e, double x) { e.grid[i] = saturated<std::int64_t>(x); });
  }
  add(launch_.spilled_registers,
      [](Estimate& e, double x) { e.spilled_registers = saturated<int>(x); });
  add(launch_.threads, [](Estimate& e, double x) { e.resources.threads = saturated<int>(x); });
  for (std::size_t i = 0; i < resource_keys.size(); ++i) {
    if (const auto& resource = launch_.resources[i]) {
      add(*resource,
          [i](Estimate& e, double x) { e.resources.*resource_keys[i].scalar = saturated<int>(x); });
    }
  }
}

std::vector<expr::NodeId> Scorer::detail_nodes() const {
  std::vector<expr::NodeId> nodes;
  for (const Detail& detail : details_) nodes.push_back(detail.node);
  return nodes;
}

void Scorer::complete(Estimate& estimate) const {
  estimate.occupancy = occupancy(device_.architecture, estimate.resources);
  if (estimate.score < 0) {
    estimate.refused_by = refused_by(static_cast<int>(std::exchange(estimate.score, 0)));
    return;
  }
  int resident_blocks = estimate.occupancy.active_blocks_per_sm * device_.sm_count;
  if (estimate.cluster_fit) {
    estimate.cluster_fit =
        cluster_fit(device_, estimate.resources, static_cast<int>(volume(estimate.cluster)));
    resident_blocks = estimate.cluster_fit->resident_blocks();
  }
  estimate.waves = waves(volume(estimate.grid), resident_blocks);
}

std::array<std::vector<double>, 2> Scorer::outcomes_and_threads(
    std::span<const Config> configs, std::span<const KnownResources> known) const {
  auto columns = evaluate_on(graph_, std::array{outcome_, launch_.threads.id()}, configs, known);
  return {std::move(columns[0]), std::move(columns[1])};
}

std::vector<Estimate> Scorer::estimates(std::span<const Config> configs,
                                        std::span<const KnownResources> known) const {
  // A block at a time, so that the columns take no memory to speak of beside the estimates.
  constexpr std::size_t block_rows = 16 * expr::batch_rows;
  const std::vector<expr::NodeId> nodes = detail_nodes();
  std::vector<Estimate> results;
  results.reserve(configs.size());
  for (std::size_t first = 0; first < configs.size(); first += block_rows) {
    const auto part = configs.subspan(first, std::min(block_rows, configs.size() - first));
    const auto values =
        evaluate_on(graph_, nodes, part, known.empty() ? known : known.subspan(first, part.size()));
    for (std::size_t row = 0; row < part.size(); ++row) {
      results.push_back(estimate_from([&](std::size_t d) { return values[d][row]; }));
      if (results.back().score <= faulty_outcome) inputs_.fail_on(part[row]);
    }
  }
  return results;
}

}  // namespace tune::model
