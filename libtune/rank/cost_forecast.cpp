#include <libtune/rank/cost_forecast.hpp>

#include <libtune/base/statistics.hpp>
#include <libtune/model/cost_parts.hpp>

#include <algorithm>

namespace tune::ranking {
namespace {

constexpr auto& forecast_parts = model::cost_parts<double>;

Surrogate belief_about_costs(const Pool& pool) {
  constexpr double local_error = 0.5;
  constexpr double trend_error = 0.7;
  Surrogate belief(pool, std::vector<double>(pool.configs.size()), local_error);
  belief.add_linear_trends(trend_error);
  return belief;
}

}  // namespace

CostForecast::CostForecast(const Pool& pool, const std::vector<Estimate>& declared)
    : belief_(belief_about_costs(pool)) {
  for (const Estimate& estimate : declared) grid_blocks_.push_back(volume(estimate.grid));
}

double CostForecast::scale_of(std::size_t part, std::size_t place) const {
  using Cost = BlockCostOf<double>;
  const auto member = forecast_parts[part].second;
  const bool is_for_block =
      member != &Cost::dram_bytes && member != &Cost::atomic_cycles && member != &Cost::stages;
  return is_for_block ? grid_blocks_[place] : 1;
}

void CostForecast::learn(std::size_t place, const BlockCostOf<double>& cost) {
  // Past this many, more observations cost more than they teach.
  constexpr std::size_t most_observations = 300;
  constexpr double noise = 0.03;
  if (seen_.size() == most_observations) return;
  belief_.observe(place, 0, noise);
  seen_.emplace_back(place, cost);
}

void CostForecast::update() {
  columns_.clear();
  for (std::size_t part = 0; part < forecast_parts.size() && !seen_.empty(); ++part) {
    std::vector<double> values;
    for (const auto& [place, cost] : seen_)
      values.push_back(cost.*forecast_parts[part].second * scale_of(part, place));
    // A part that is zero for some configurations would otherwise have no log.
    constexpr double small_share = 0.1;
    const double offset = std::ranges::min(values) > 0 ? 0 : small_share * mean_of(values) + 1e-9;
    for (double& value : values) value = std::log(value + offset);
    const double level = mean_of(values);
    for (double& value : values) value -= level;
    std::vector<float> logs = belief_.means_given(values);
    for (float& each : logs) each += static_cast<float>(level);
    columns_.emplace_back(offset, std::move(logs));
  }
}

BlockCostOf<double> CostForecast::cost(std::size_t place) const {
  BlockCostOf<double> cost{};
  for (std::size_t part = 0; part < columns_.size(); ++part) {
    const auto& [offset, logs] = columns_[part];
    cost.*forecast_parts[part].second =
        std::max(0.0, std::exp(double{logs[place]}) - offset) / scale_of(part, place);
  }
  return cost;
}

}  // namespace tune::ranking
