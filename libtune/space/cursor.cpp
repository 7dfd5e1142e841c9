#include <libtune/space/cursor.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace tune::space {
namespace {

using expr::batch_rows;

enum List : std::uint8_t { batch_parents, batch_rows_list, drawn_parents, drawn_rows, same_row };

constexpr auto ascending = [] {
  std::array<std::int64_t, expr::column_stride> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

// A fold whose sums are kept is walked once for each context, which adds to `once` instead.
double candidates_per_parent(const Step& step, const Cursor* above, std::mt19937_64& random,
                             double& once) {
  if (step.variable->rows == 0) return 0;
  Cursor cursor(step, above, above != nullptr ? above->below(step) : Range{0, step.variable->rows});
  const double pass = cursor.sample(random);
  if (step.weights) {
    const double weighing = candidates_per_parent(*step.weights, nullptr, random, once);
    once += weighing;
  }
  double below = 0;
  if (cursor.size() > 0) {
    for (const Step& fold : step.folds) {
      const double candidates = candidates_per_parent(fold, &cursor, random, once);
      if (fold.context.empty()) below += candidates;
      once += candidates * static_cast<double>(fold.context_count);
    }
    if (step.next) below += candidates_per_parent(*step.next, &cursor, random, once);
  }
  return std::min(static_cast<double>(step.variable->rows) * (1 + pass * below), 1e290);
}

}  // namespace

Cursor::Cursor(const Step& step, const Cursor* above, Range range, Order order)
    : step_(step),
      above_(above),
      probe_(step.probe.routine),
      body_(step.body.routine),
      test_inputs_(std::max(step.probe.sources.size(),
                            step.comparison ? step.comparison->sides.sources.size() : 0)),
      body_inputs_(step.body.sources.size()),
      lists_(same_row + 1),
      columns_(step.body.output_count),
      verdicts_(step.probe.output_count) {
  if (step.comparison) comparison_.emplace(step.comparison->sides.routine);
  if (has_body_already()) kept_.emplace(columns_.size());
  restart(range, order);
}

void Cursor::restart(Range range, Order order) {
  range_ = range;
  across_parents_ = order == Order::any && above_ != nullptr && above_->size() >= batch_rows / 4;
  pending_ = {};
  gathered_ = 0;
}

void Cursor::take_slice(Monitor& monitor) {
  const std::size_t period = across_parents_ ? above_->size() : step_.variable->rows;
  const std::size_t outer = range_.begin / period;
  const std::size_t inner = range_.begin % period;
  std::size_t size = std::min(batch_rows, range_.end - range_.begin);
  if (across_parents_) {
    size = std::min(size, period - inner);
    probed_ = {
        .first_parent = inner, .first_row = outer, .size = size, .parents = ascending.data()};
  } else {
    probed_ = {outer, inner, size, &step_.parents[inner], &step_.rows[inner]};
  }
  range_.begin += size;
  monitor.tested(size);
}

void Cursor::run_on_slice(const Step::Stage& stage, expr::Frame& frame, const Slice slice) {
  expr::Scratch<double>& inputs = inputs_of(stage);
  const std::vector<double>* table = step_.table.data();
  const double* const* above = above_ != nullptr ? above_->columns_.data() : nullptr;
  const std::span<const Step::Source> sources = stage.sources;
  if (across_parents_) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto [imported, column] = sources[i];
      if (imported) {
        frame.bind(i, above[column] + slice.first_parent);
      } else {
        frame.bind_constant(i, table[column][slice.first_row], inputs[i], slice.size);
      }
    }
    return frame.run(slice.size);
  }
  const bool one_parent = slice.parents[slice.size - 1] == 0;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const auto [imported, column] = sources[i];
    if (!imported) {
      frame.bind(i, &table[column][slice.first_row]);
    } else if (one_parent) {
      frame.bind_constant(i, above[column][slice.first_parent], inputs[i], slice.size);
    } else {
      kernels_.spread(above[column] + slice.first_parent, slice.parents, inputs[i], slice.size);
      frame.bind(i, inputs[i]);
    }
  }
  frame.run(slice.size);
}

void Cursor::run_on_list(const Step::Stage& stage, expr::Frame& frame, const std::int64_t* parents,
                         const std::int64_t* rows, std::size_t size) {
  expr::Scratch<double>& inputs = inputs_of(stage);
  for (std::size_t i = 0; i < stage.sources.size(); ++i) {
    const auto [imported, column] = stage.sources[i];
    expr::gather(imported ? above_->column(column) : step_.table[column].data(),
                 imported ? parents : rows, inputs[i], size);
    frame.bind(i, inputs[i]);
  }
  frame.run(size);
}

SliceVerdicts Cursor::verdicts_of_probe(std::size_t size) {
  for (std::size_t i = 0; i < verdicts_.size(); ++i) verdicts_[i] = probe_.output(i);
  return {size, {verdicts_.data(), verdicts_.size()}};
}

void Cursor::take_columns(const expr::Frame& frame, std::size_t first_output) {
  for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i] = frame.output(first_output + i);
}

void Cursor::decide_slice() {
  const std::optional<Step::Comparison>& comparison = step_.comparison;
  // A waiver or a factor is the same for a whole slice only if that has one row.
  if (!comparison || ((comparison->waiver || comparison->factor) && !across_parents_)) {
    if (!verdicts_.empty()) run_on_slice(step_.probe, probe_, probed_);
    slice_verdicts_ = verdicts_of_probe(probed_.size);
  } else if (comparison->waiver && step_.table[*comparison->waiver][probed_.first_row] != 0) {
    slice_verdicts_ = {probed_.size};
  } else {
    expr::Frame& frame = comparison_.value();
    run_on_slice(comparison->sides, frame, probed_);
    sides_ = {frame.output(0), frame.output(1)};
    slice_verdicts_ = {probed_.size, sides_, comparison->op};
    if (comparison->factor)
      slice_verdicts_.factor = step_.table[*comparison->factor][probed_.first_row];
  }
}

// Whether the latest slice's rejected candidates cost less below than picking out the others would.
bool Cursor::is_worth_carrying(std::size_t survivors) const {
  // To list a survivor, gather its columns and add it to its parent, in the unit of a step's cost.
  constexpr double gathering_cost = 24;
  const std::size_t rejected = probed_.size - survivors;
  // A step's cost is only an estimate, so no more are carried along than survive.
  return rejected <= survivors && static_cast<double>(rejected) * step_.survivor_cost <=
                                      static_cast<double>(survivors) * gathering_cost;
}

// Makes all candidates of the latest slice the batch.
void Cursor::give_slice(bool as_slice) {
  if (has_body_already()) {
    take_columns(comparison_.value(), sides_.size());
  } else if (!columns_.empty()) {
    run_on_slice(step_.body, body_, probed_);
    take_columns(body_);
  }
  is_slice_ = as_slice;
  size_ = probed_.size;
  first_parent_ = probed_.first_parent;
  parents_ = probed_.parents;
  rows_ = probed_.rows;
  if (across_parents_ && !as_slice) {
    kernels_.repeat_index(static_cast<std::int64_t>(probed_.first_row), lists_[same_row], size_);
    rows_ = lists_[same_row];
  }
}

void Cursor::gather_pending() {
  const std::size_t taken = std::min(pending_.end - pending_.begin, batch_rows - gathered_);
  const std::uint8_t* selection = &survivors_[pending_.begin];
  std::int64_t* parents = lists_[batch_parents] + gathered_;
  std::int64_t* rows = lists_[batch_rows_list] + gathered_;
  const auto first_parent = static_cast<std::int64_t>(probed_.first_parent);
  if (across_parents_) {
    kernels_.widen_positions(selection, first_parent, parents, taken);
    kernels_.repeat_index(static_cast<std::int64_t>(probed_.first_row), rows, taken);
  } else {
    const std::int64_t* slice_parents = probed_.parents;
    const std::int64_t* slice_rows = probed_.rows;
    for (std::size_t i = 0; i < taken; ++i) {
      const std::size_t candidate = selection[i];
      parents[i] = first_parent + slice_parents[candidate];
      rows[i] = slice_rows[candidate];
    }
  }
  for (std::size_t c = 0; c < columns_.size() && has_body_already(); ++c) {
    const double* column = comparison_.value().output(sides_.size() + c);
    double* kept = kept_.value()[c] + gathered_;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < taken; ++i) kept[i] = column[selection[i]];
  }
  gathered_ += taken;
  pending_.begin += taken;
}

void Cursor::give_gathered() {
  is_slice_ = false;
  size_ = std::exchange(gathered_, 0);
  first_parent_ = 0;
  parents_ = lists_[batch_parents];
  rows_ = lists_[batch_rows_list];
  if (has_body_already()) {
    for (std::size_t c = 0; c < columns_.size(); ++c) columns_[c] = kept_.value()[c];
  } else if (size_ > 0) {
    run_on_list(step_.body, body_, parents_, rows_, size_);
    take_columns(body_);
  }
}

// Survivors of several slices make up one batch, so that selective constraints do not leave the
// steps below with a few rows at a time.
bool Cursor::advance(Monitor& monitor, bool may_give_slice) {
  if (pending_.begin < pending_.end) gather_pending();
  while (gathered_ < batch_rows && range_.begin < range_.end) {
    take_slice(monitor);
    decide_slice();
    if (verdicts_.empty() || (may_give_slice && step_.folds.empty())) {
      give_slice(may_give_slice);
      return true;
    }
    const std::size_t survivors = list_passing(slice_verdicts_, survivors_);
    if (may_give_slice && is_worth_carrying(survivors)) {
      give_slice(true);
      return true;
    }
    pending_ = {0, survivors};
    if (survivors > 0) gather_pending();
  }
  give_gathered();
  return size_ > 0;
}

double Cursor::sample(std::mt19937_64& random) {
  constexpr std::size_t most_draws = 1024 * batch_rows;
  std::size_t drawn = 0;
  std::size_t survived = 0;
  for (size_ = 0; size_ < batch_rows && drawn < most_draws; drawn += batch_rows) {
    for (std::size_t i = 0; i < batch_rows; ++i) {
      const std::size_t candidate = random() % range_.end;
      lists_[drawn_parents][i] = static_cast<std::int64_t>(candidate / step_.variable->rows);
      lists_[drawn_rows][i] = static_cast<std::int64_t>(candidate % step_.variable->rows);
    }
    run_on_list(step_.probe, probe_, lists_[drawn_parents], lists_[drawn_rows], batch_rows);
    const std::size_t found = list_passing(verdicts_of_probe(batch_rows), survivors_);
    const std::size_t taken = std::min(found, batch_rows - size_);
    for (std::size_t i = 0; i < taken; ++i) {
      lists_[batch_parents][size_ + i] = lists_[drawn_parents][survivors_[i]];
      lists_[batch_rows_list][size_ + i] = lists_[drawn_rows][survivors_[i]];
    }
    survived += found;
    size_ += taken;
  }
  run_on_list(step_.body, body_, lists_[batch_parents], lists_[batch_rows_list], size_);
  take_columns(body_);
  return static_cast<double>(survived) / static_cast<double>(drawn);
}

std::array<std::int32_t, batch_rows> Cursor::contexts_of(const Step& fold) const {
  std::array<std::int32_t, batch_rows> contexts{};
  std::int32_t stride = 1;
  for (const Step::ContextPart& part : fold.context) {
    const double* indices = column(part.column);
    for (std::size_t i = 0; i < size_; ++i)
      contexts[i] += static_cast<std::int32_t>(indices[i] * stride);
    stride *= static_cast<std::int32_t>(part.values);
  }
  return contexts;
}

void Cursor::keep(const std::int64_t* selection, std::size_t size) {
  if (!kept_) kept_.emplace(step_.body.output_count);
  for (std::size_t i = 0; i < step_.body.output_count; ++i) {
    expr::gather(columns_[i], selection, (*kept_)[i], size);
    columns_[i] = (*kept_)[i];
  }
  size_ = size;
}

double estimate_candidates(const Plan& plan) {
  std::mt19937_64 random;  // the same estimate on every run
  double once = 0;
  const double walked = candidates_per_parent(plan.root, nullptr, random, once);
  return walked + once;
}

}  // namespace tune::space
