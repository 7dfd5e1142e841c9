#include <libtune/rank/detail/staged.hpp>

#include <libtune/base/assert.hpp>

#include <algorithm>
#include <cmath>

namespace tune::ranking {

using expr::NodeId;

StagedColumns::StagedColumns(const expr::Graph& graph, std::span<const NodeId> outputs,
                             std::size_t first_input, std::shared_ptr<const Columns> rows)
    : rows_(std::move(rows)), row_count_(rows_->at(0).size() - expr::simd_padding) {
  constexpr double few = 16;
  const expr::ParameterSet problem_set = ~expr::ParameterSet() << first_input;
  const auto of_problem = [&](NodeId id) {
    return graph[id].reads.any() && (graph[id].reads & ~problem_set).none();
  };
  std::vector<bool> changes(graph.size());
  for (const NodeId id : graph.closure(outputs)) {
    const expr::Node& node = graph[id];
    changes[id] =
        of_problem(id)
            ? !is_carriable(node) || !node.range.whole || node.range.high - node.range.low > few
            : std::ranges::any_of(node.operands, [&](NodeId operand) { return changes[operand]; });
  }

  std::vector<NodeId> numbers;
  // Returns the stage's column inputs.
  const auto make = [&](Stage& stage, std::span<const NodeId> results,
                        const std::function<bool(NodeId)>& is_column, bool uses_numbers) {
    const auto is_number = [&](NodeId id) {
      return uses_numbers && of_problem(id) && is_carriable(graph[id]);
    };
    std::vector<NodeId> columns;
    std::vector<NodeId> inputs;
    for (const NodeId id :
         graph.closure(results, [&](NodeId n) { return is_number(n) || is_column(n); })) {
      if (is_number(id)) {
        inputs.push_back(id);
        stage.numbers.push_back(numbers.size());
        numbers.push_back(id);
      } else if (is_column(id)) {
        stage.columns.push_back(graph[id].op == expr::Op::index && &stage != &per_row_
                                    ? graph[id].payload
                                    : columns.size());
        columns.push_back(id);
      }
    }
    inputs.insert(inputs.begin(), columns.begin(), columns.end());
    stage.routine = expr::Routine(graph, inputs, results);
    return columns;
  };
  const auto is_index = [&](NodeId id) { return graph[id].op == expr::Op::index; };
  const std::vector<NodeId> kept = make(
      per_row_, outputs, [&](NodeId id) { return !changes[id] && is_carriable(graph[id]); }, true);
  make(kept_, kept, is_index, true);
  make(per_problem_, numbers, is_index, false);
  for (std::size_t& column : per_problem_.columns) column -= first_input;
  number_count_ = numbers.size();
}

void StagedColumns::run_stage(const Stage& stage, const Columns& columns,
                              const std::vector<double>& numbers, std::size_t rows,
                              const std::int64_t* chosen, const Visit& visit) {
  // Vector kernels read past the last row, into the padding.
  TUNE_ASSERT(chosen != nullptr || columns.empty() ||
              columns[0].size() >= rows + expr::simd_padding);
  expr::Frame frame(stage.routine);
  const std::size_t first_number = stage.columns.size();
  expr::Scratch<double> room(first_number + stage.numbers.size());
  for (std::size_t i = 0; i < stage.numbers.size(); ++i) {
    frame.bind_constant(first_number + i, numbers[stage.numbers[i]], room[first_number + i],
                        std::min(rows, expr::batch_rows));
  }
  for (std::size_t first = 0; first < rows; first += expr::batch_rows) {
    const std::size_t size = std::min(expr::batch_rows, rows - first);
    for (std::size_t i = 0; i < first_number; ++i) {
      const double* column = columns[stage.columns[i]].data();
      if (chosen != nullptr) expr::gather(column, chosen + first, room[i], size);
      frame.bind(i, chosen != nullptr ? room[i] : column + first);
    }
    frame.run(size);
    visit(frame, first, size);
  }
}

std::vector<double> StagedColumns::numbers_of(std::span<const double> problem) const {
  std::vector<double> numbers(number_count_);
  if (numbers.empty()) return numbers;
  expr::Frame frame(per_problem_.routine);
  expr::Scratch<double> room(per_problem_.columns.size());
  for (std::size_t i = 0; i < per_problem_.columns.size(); ++i)
    frame.bind_constant(i, problem[per_problem_.columns[i]], room[i], 1);
  frame.run(1);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = frame.output(i)[0];
  return numbers;
}

std::shared_ptr<const StagedColumns::Columns> StagedColumns::kept_for(
    const std::vector<double>& numbers) const {
  constexpr std::size_t most_kept_cells = 1 << 21;
  std::vector<double> key;
  for (const std::size_t i : kept_.numbers)
    key.push_back(std::isnan(numbers[i]) ? HUGE_VAL : numbers[i]);
  const std::scoped_lock lock(mutex_);
  if (const auto found = kept_columns_.find(key); found != kept_columns_.end())
    return found->second;
  auto columns = std::make_shared<Columns>(per_row_.columns.size(),
                                           std::vector<double>(row_count_ + expr::simd_padding));
  if (!columns->empty()) {
    run_stage(kept_, *rows_, numbers, row_count_, nullptr,
              [&](const expr::Frame& frame, std::size_t first, std::size_t size) {
                for (std::size_t c = 0; c < columns->size(); ++c)
                  std::copy_n(frame.output(c), size, &(*columns)[c][first]);
              });
  }
  if (kept_columns_.size() * columns->size() * (row_count_ + expr::batch_rows) > most_kept_cells)
    kept_columns_.clear();
  return kept_columns_[key] = columns;
}

void StagedColumns::run(std::span<const double> problem, const Visit& visit) const {
  const std::vector<double> numbers = numbers_of(problem);
  run_stage(per_row_, *kept_for(numbers), numbers, row_count_, nullptr, visit);
}

void StagedColumns::run_on(std::span<const double> problem, std::span<const std::int64_t> chosen,
                           const Visit& visit) const {
  const std::vector<double> numbers = numbers_of(problem);
  run_stage(per_row_, *kept_for(numbers), numbers, chosen.size(), chosen.data(), visit);
}

}  // namespace tune::ranking
