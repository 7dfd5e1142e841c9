#include <libtune/rank/detail/bundles.hpp>

#include <libtune/expr/enclosure.hpp>
#include <libtune/model/scorer.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <numeric>

namespace tune::ranking {
namespace {

using expr::NodeId;

// A bundle's bound is the one refusal that all of its rows have, or this, or a floor under their
// scores.
constexpr double must_be_opened = 0;

// Those that the problem's sizes are divided by. Bounds are far tighter if they do not vary.
expr::ParameterSet tile_parameters(const expr::Graph& graph, const Staging& staging,
                                   NodeId outcome) {
  expr::ParameterSet found;
  for (const NodeId id : graph.closure({&outcome, 1})) {
    const expr::Node& node = graph[id];
    if (node.op < expr::Op::divide || node.op > expr::Op::modulo) continue;
    if (std::ranges::count(staging.number_nodes(), node.operands[0]) > 0 &&
        std::ranges::count(staging.column_nodes(), node.operands[1]) > 0)
      found |= graph[node.operands[1]].reads;
  }
  return found;
}

// Splits each family by one more parameter. False if they would be too small to fill bundles.
bool split_families(std::vector<std::uint32_t>& families, const std::vector<double>& indices) {
  boost::unordered_flat_map<std::pair<std::uint32_t, double>, std::uint32_t> numbers;
  std::vector<std::uint32_t> finer;
  for (std::size_t row = 0; row < families.size(); ++row) {
    const auto next = static_cast<std::uint32_t>(numbers.size());
    finer.push_back(numbers.try_emplace({families[row], indices[row]}, next).first->second);
  }
  if (numbers.size() * bundle_rows > 2 * families.size()) return false;
  families = std::move(finer);
  return true;
}

Stage bound_stage(expr::Graph& graph, const Staging& staging, const Bundler::Nodes& nodes,
                  const expr::ParameterSet& varying) {
  using expr::Formula;
  expr::Enclosure enclosure(graph);
  for (const NodeId number : staging.number_nodes()) enclosure.fix(number);
  std::vector<NodeId> inputs;
  for (const NodeId column : staging.column_nodes()) {
    expr::ValueRange range = graph[column].range;
    range.may_fail = range.may_overflow = false;
    if ((graph[column].reads & varying).any()) {
      std::ranges::copy(enclosure.vary(column, range), std::back_inserter(inputs));
    } else {
      enclosure.fix(column);
      inputs.insert(inputs.end(), {column, graph.input(range)});
    }
  }
  const Formula has_failure(graph, graph.input({.high = 1, .may_be_real = true}));
  inputs.push_back(has_failure.id());

  const Formula status = enclosure.low(nodes.status);
  const Formula is_unsure = max(has_failure, status < enclosure.high(nodes.status));
  const Formula floor = clamp(enclosure.low(nodes.floor), DBL_MIN, DBL_MAX);
  const Formula bound = select(is_unsure, must_be_opened, select(status > 0, floor, status));
  return stage_from(graph, std::array{bound.id()}, inputs, staging.number_nodes());
}

Columns ends_of(const std::vector<Bundles::Bundle>& bundles, const Columns& columns) {
  Columns ends(2 * columns.size() + 1, std::vector<double>(bundles.size() + expr::simd_padding));
  for (std::size_t c = 0; c < columns.size(); ++c) {
    for (std::size_t b = 0; b < bundles.size(); ++b) {
      double low = HUGE_VAL;
      double high = -HUGE_VAL;
      for (const std::uint32_t row : bundles[b].rows) {
        low = std::min(low, columns[c][row]);
        high = std::max(high, columns[c][row]);
        if (std::isnan(columns[c][row])) ends.back()[b] = 1;
      }
      ends[2 * c][b] = low;
      ends[2 * c + 1][b] = high;
    }
  }
  return ends;
}

}  // namespace

Bundler::Bundler(expr::Graph& graph, const Staging& staging, const Nodes& nodes,
                 const Columns& indices, std::size_t rows)
    : families_(rows), outcome_(staging.stage_for({&nodes.outcome, 1})) {
  const expr::ParameterSet tile = tile_parameters(graph, staging, nodes.outcome);
  expr::ParameterSet varying;
  for (std::size_t p = 0; p < indices.size(); ++p)
    varying[p] = !tile[p] || !split_families(families_, indices[p]);
  bound_ = bound_stage(graph, staging, nodes, varying);
}

Bundles Bundler::bundle(const Columns& columns, const Numbers& numbers) const {
  const std::vector<double> outcomes =
      whole_outputs(outcome_, columns, numbers, families_.size(), 1)[0];
  std::vector<std::uint32_t> order(families_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::uint32_t row) { return std::pair(families_[row], outcomes[row]); });
  const auto kind_of = [&](std::uint32_t row) {
    return std::pair(families_[row], std::min(outcomes[row], 0.0));
  };

  Bundles bundles;
  for (const std::uint32_t row : order) {
    if (bundles.all.empty() || bundles.all.back().size == bundle_rows ||
        kind_of(bundles.all.back().rows[0]) != kind_of(row)) {
      // Its first row stands in the places that stay empty.
      bundles.all.emplace_back().rows.fill(row);
    }
    Bundles::Bundle& last = bundles.all.back();
    last.rows[last.size++] = row;
  }
  bundles.cells.reserve(bundles.all.size() * outcome_.columns.size());
  for (const Bundles::Bundle& each : bundles.all) {
    for (const std::size_t c : outcome_.columns) {
      std::ranges::transform(each.rows, bundles.cells.emplace_back().values.begin(),
                             [&](std::uint32_t row) { return columns[c][row]; });
    }
  }
  bundles.ends = ends_of(bundles.all, columns);
  return bundles;
}

void Bundler::open(const Bundles& bundles, std::span<const std::int64_t> chosen, StageRun& run,
                   const Visitor& visitor) const {
  const std::size_t width = outcome_.columns.size();
  while (!chosen.empty()) {
    const std::size_t count = std::min(chosen.size(), expr::batch_rows / bundle_rows);
    for (std::size_t i = 0; i < count; ++i) {
      const Bundles::Cells* cells =
          bundles.cells.data() + static_cast<std::size_t>(chosen[i]) * width;
      for (std::size_t c = 0; c < width; ++c)
        std::memcpy(run.room_for(c) + i * bundle_rows, &cells[c], sizeof cells[c]);
    }
    run.on_room(count * bundle_rows);
    for (std::size_t i = 0; i < count; ++i) {
      visitor.take(bundles.all[static_cast<std::size_t>(chosen[i])],
                   run.output(0) + i * bundle_rows);
    }
    chosen = chosen.subspan(count);
  }
}

void Bundler::visit_contenders(const Bundles& bundles, const Numbers& numbers, std::size_t top,
                               bool wants_refusals, const Visitor& visitor) const {
  const expr::SimdKernels& kernels = expr::simd_kernels();
  const std::size_t count = bundles.all.size();
  std::vector<double> bounds = std::move(whole_outputs(bound_, bundles.ends, numbers, count, 1)[0]);
  boost::container::small_vector<std::int64_t, expr::column_stride> places(
      bounds.size(), boost::container::default_init);
  const auto bundles_up_to = [&](double bound) {
    return std::span(places.data(),
                     kernels.select_at_most(bounds.data(), bound, places.data(), count));
  };
  // One that has been dealt with gets an infinite bound.
  for (const std::int64_t place : bundles_up_to(-DBL_MIN)) {
    std::array<double, bundle_rows> refusals;
    refusals.fill(std::exchange(bounds[static_cast<std::size_t>(place)], HUGE_VAL));
    if (wants_refusals || refusals[0] <= model::faulty_outcome)
      visitor.take(bundles.all[static_cast<std::size_t>(place)], refusals.data());
  }

  // The lowest bounds first, and more of them in each round. Their scores rule out the others.
  constexpr double widening = 1.03;
  StageRun run(outcome_, numbers);
  double of_use = DBL_MAX;
  for (std::size_t wanted = 3 + top / 4;; wanted *= 4) {
    double bound = must_be_opened;
    expr::Split split = kernels.split_at(bounds.data(), bound, count);
    while (split.rows_at_most < wanted && split.least_above <= of_use) {
      bound = std::min(split.least_above * widening, of_use);
      split = kernels.split_at(bounds.data(), bound, count);
    }
    if (split.rows_at_most == 0) return;
    const std::span chosen = bundles_up_to(bound);
    for (const std::int64_t place : chosen) bounds[static_cast<std::size_t>(place)] = HUGE_VAL;
    open(bundles, chosen, run, visitor);
    of_use = std::min(of_use, visitor.highest_of_use());
  }
}

}  // namespace tune::ranking
