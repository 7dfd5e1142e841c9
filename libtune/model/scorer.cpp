#include <libtune/model/scorer.hpp>

#include <libtune/base/assert.hpp>
#include <libtune/model/cost_parts.hpp>
#include <libtune/model/detail/launch_score.hpp>
#include <libtune/model/detail/time_model.hpp>

#include <algorithm>
#include <numeric>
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
                                             const EvidenceTable& evidence, std::size_t first_row) {
  std::vector<std::vector<std::uint32_t>> indices(configs.empty() ? 0 : configs[0].size());
  std::vector<expr::IndexColumn> columns;
  for (std::size_t p = 0; p < indices.size(); ++p) {
    indices[p].reserve(configs.size());
    for (const Config& config : configs) indices[p].push_back(config.indices()[p]);
    columns.push_back({p, indices[p]});
  }
  std::vector<std::uint32_t> rows;
  if (!evidence.rows.empty()) {
    TUNE_ASSERT(first_row + configs.size() <= evidence.rows.size());
    rows.resize(configs.size());
    std::iota(rows.begin(), rows.end(), static_cast<std::uint32_t>(first_row));
    columns.push_back({evidence.row_input, rows});
  }
  return expr::evaluate_columns(graph, nodes, columns, configs.size());
}

void take_origins(Estimate& estimate, const Evidence& row) {
  if (row.cost_origin != Origin::unknown) estimate.work_origin = row.cost_origin;
  if (row[Quantity::registers].is_known())
    estimate.registers_origin = row[Quantity::registers].origin;
  if (row[Quantity::static_shared_bytes].is_known())
    estimate.shared_origin = row[Quantity::static_shared_bytes].origin;
}

}  // namespace

Scorer::Scorer(expr::Scope& scope, const Kernel& kernel, const Device& device,
               const ModelConstants& constants, const EvidenceTable& evidence)
    : graph_(scope.graph()),
      device_(device),
      evidence_(evidence),
      inputs_(scope),
      launch_(launch_of(kernel, device, inputs_, evidence)) {
  scope.define_node("launch.resident_blocks", launch_.resident_blocks.id());
  blank_.score_is_time = !kernel.work.empty() || evidence.has_costs();
  const auto time = [&] {
    if (const std::string missing = missing_rate(device); !missing.empty())
      throw Error("a spec with [work] needs the " + missing + " of " + device.id +
                  ", which is not known; name a product, or give it in a device file");
    const BlockCost cost = evidence.has_costs() ? block_cost(evidence, inputs_)
                                                : block_cost(kernel.work, launch_, device, inputs_);
    return estimated_time(cost, launch_, device, constants, evidence.has_costs(), inputs_);
  };
  const Score score =
      blank_.score_is_time ? time() : launch_score(kernel.launch, launch_, device, inputs_);
  if (!kernel.work.empty()) blank_.work_origin = Origin::declared;
  scope.check_unused();
  const auto outcome_with = [&](Formula total) {
    return select(inputs_.faulty(), faulty_outcome,
                  select(launch_.verdict > 0, total, launch_.verdict))
        .id();
  };
  outcome_ = outcome_with(score.total);
  raw_outcome_ = score.unfinished
                     ? RawOutcome{outcome_with(score.unfinished->second), score.unfinished->first}
                     : RawOutcome{outcome_};
  parts_ = {inputs_.faulty().id(),
            launch_.verdict.id(),
            {score.total.id()},
            outcome_with(inputs_.number(1))};
  if (score.floor) parts_.floors.push_back(score.floor->id());
  details_.push_back(
      {outcome_, [](Estimate& estimate, double outcome) { estimate.score = outcome; }});
  add_launch_details();
  for (const auto& [name, formula] : score.parts) {
    details_.push_back({formula.id(), [i = blank_.breakdown.size()](Estimate& e, double x) {
                          e.breakdown[i].value = x;
                        }});
    blank_.breakdown.push_back({name});
  }
  if (launch_.has_clusters) blank_.cluster_fit.emplace();
  const ResourceDescription& resources = kernel.resources;
  if (resources.registers) blank_.registers_origin = Origin::declared;
  if (resources.static_shared_bytes || resources.dynamic_shared_bytes)
    blank_.shared_origin = Origin::declared;
  settle_constant_details();
}

void Scorer::settle_constant_details() {
  std::erase_if(details_, [&](const Detail& detail) {
    const expr::Node& node = graph_[detail.node];
    const bool is_constant = node.op == expr::Op::constant && !node.range.may_fail;
    if (is_constant) detail.store(blank_, node.range.low);
    return is_constant;
  });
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
    std::span<const Config> configs) const {
  auto columns =
      evaluate_on(graph_, std::array{outcome_, launch_.threads.id()}, configs, evidence_, 0);
  return {std::move(columns[0]), std::move(columns[1])};
}

std::vector<Estimate> Scorer::estimates(std::span<const Config> configs) const {
  // A block at a time, so that the columns take no memory to speak of beside the estimates.
  constexpr std::size_t block_rows = 16 * expr::batch_rows;
  const std::vector<expr::NodeId> nodes = detail_nodes();
  std::vector<Estimate> results;
  results.reserve(configs.size());
  for (std::size_t first = 0; first < configs.size(); first += block_rows) {
    const auto part = configs.subspan(first, std::min(block_rows, configs.size() - first));
    const auto values = evaluate_on(graph_, nodes, part, evidence_, first);
    for (std::size_t row = 0; row < part.size(); ++row) {
      results.push_back(estimate_from([&](std::size_t d) { return values[d][row]; }));
      if (results.back().score <= faulty_outcome) inputs_.fail_on(part[row]);
      if (!evidence_.rows.empty()) take_origins(results.back(), evidence_.rows[first + row]);
    }
  }
  return results;
}

}  // namespace tune::model
