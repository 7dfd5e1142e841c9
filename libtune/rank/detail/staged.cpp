#include <libtune/rank/detail/staged.hpp>

#include <libtune/base/assert.hpp>

#include <algorithm>
#include <cmath>

namespace tune::ranking {

using expr::NodeId;

StageRun::StageRun(const Stage& stage, const Numbers& numbers, std::size_t most_rows)
    : stage_(stage), frame_(stage.routine), room_(stage.columns.size() + stage.numbers.size()) {
  for (std::size_t i = 0; i < stage.numbers.size(); ++i) {
    const std::size_t input = stage.columns.size() + i;
    frame_.bind_constant(input, numbers[stage.numbers[i]], room_[input], most_rows);
  }
}

void StageRun::on_rows_from(const Columns& columns, std::size_t first, std::size_t size) {
  for (std::size_t i = 0; i < stage_.columns.size(); ++i) {
    const std::vector<double>& column = columns[stage_.columns[i]];
    TUNE_ASSERT(column.size() >= first + size + expr::simd_padding);
    frame_.bind(i, &column[first]);
  }
  frame_.run(size);
}

void StageRun::on_chosen_rows(const Columns& columns, std::span<const std::int64_t> rows) {
  for (std::size_t i = 0; i < stage_.columns.size(); ++i)
    expr::gather(columns[stage_.columns[i]].data(), rows.data(), room_[i], rows.size());
  on_room(rows.size());
}

void StageRun::on_room(std::size_t size) {
  for (std::size_t i = 0; i < stage_.columns.size(); ++i) frame_.bind(i, room_[i]);
  frame_.run(size);
}

Columns whole_outputs(const Stage& stage, const Columns& columns, const Numbers& numbers,
                      std::size_t rows, std::size_t count) {
  Columns outputs(count);
  for (std::vector<double>& output : outputs) output.resize(rows + expr::simd_padding);
  StageRun run(stage, numbers, std::min(rows, expr::batch_rows));
  for (std::size_t first = 0; first < rows; first += expr::batch_rows) {
    const std::size_t size = std::min(expr::batch_rows, rows - first);
    run.on_rows_from(columns, first, size);
    for (std::size_t c = 0; c < count; ++c) std::copy_n(run.output(c), size, &outputs[c][first]);
  }
  return outputs;
}

Stage stage_from(const expr::Graph& graph, std::span<const NodeId> outputs,
                 std::span<const NodeId> columns, std::span<const NodeId> numbers) {
  std::vector<bool> is_given(graph.size());
  for (const auto given : {columns, numbers}) {
    for (const NodeId id : given) is_given[id] = true;
  }
  const std::vector<NodeId> needed =
      graph.closure(outputs, [&](NodeId id) -> bool { return is_given[id]; });
  std::vector<NodeId> inputs;
  const auto take_needed = [&](std::span<const NodeId> given) {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < given.size(); ++place) {
      if (!std::ranges::binary_search(needed, given[place])) continue;
      places.push_back(place);
      inputs.push_back(given[place]);
    }
    return places;
  };
  Stage stage;
  stage.columns = take_needed(columns);
  stage.numbers = take_needed(numbers);
  stage.routine = expr::Routine(graph, inputs, outputs);
  return stage;
}

Staging::Staging(const expr::Graph& graph, std::span<const NodeId> roots, std::size_t first_input)
    : graph_(graph) {
  constexpr double few = 16;
  const expr::ParameterSet problem_set = ~expr::ParameterSet() << first_input;
  const auto of_problem = [&](NodeId id) {
    return graph[id].reads.any() && (graph[id].reads & ~problem_set).none();
  };
  std::vector<bool> changes(graph.size());
  for (const NodeId id : graph.closure(roots)) {
    const expr::Node& node = graph[id];
    changes[id] =
        of_problem(id)
            ? !is_carriable(node) || !node.range.whole || node.range.high - node.range.low > few
            : std::ranges::any_of(node.operands, [&](NodeId operand) { return changes[operand]; });
  }

  const auto is_number = [&](NodeId id) { return of_problem(id) && is_carriable(graph[id]); };
  // Lists the numbers that `outputs` need, and returns the columns.
  const auto columns_under = [&](std::span<const NodeId> outputs, const auto& is_column) {
    std::vector<NodeId> columns;
    for (const NodeId id :
         graph.closure(outputs, [&](NodeId n) { return is_number(n) || is_column(n); })) {
      if (is_number(id) && std::ranges::count(number_nodes_, id) == 0) number_nodes_.push_back(id);
      if (!is_number(id) && is_column(id)) columns.push_back(id);
    }
    return columns;
  };
  const auto is_index = [&](NodeId id) { return graph[id].op == expr::Op::index; };
  column_nodes_ =
      columns_under(roots, [&](NodeId id) { return !changes[id] && is_carriable(graph[id]); });

  const std::vector<NodeId> indices = columns_under(column_nodes_, is_index);
  to_columns_ = stage_from(graph, column_nodes_, indices, number_nodes_);
  for (std::size_t& column : to_columns_.columns) column = graph[indices[column]].payload;

  std::vector<NodeId> values = graph.closure(number_nodes_);
  std::erase_if(values, std::not_fn(is_index));
  to_numbers_ = stage_from(graph, number_nodes_, {}, values);
  for (std::size_t& number : to_numbers_.numbers)
    number = graph[values[number]].payload - first_input;
}

Stage Staging::stage_for(std::span<const NodeId> outputs) const {
  return stage_from(graph_, outputs, column_nodes_, number_nodes_);
}

Numbers Staging::numbers_of(const Numbers& problem) const {
  StageRun run(to_numbers_, problem, 1);
  run.on_room(1);
  Numbers numbers(number_nodes_.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = run.output(i)[0];
  return numbers;
}

Numbers Staging::key_of(const Numbers& numbers) const {
  Numbers key;
  for (const std::size_t i : to_columns_.numbers)
    key.push_back(std::isnan(numbers[i]) ? HUGE_VAL : numbers[i]);
  return key;
}

Columns Staging::columns_for(const Numbers& numbers, const Columns& indices,
                             std::size_t rows) const {
  return whole_outputs(to_columns_, indices, numbers, rows, column_nodes_.size());
}

}  // namespace tune::ranking
