#pragma once

#include <libtune/space/monitor.hpp>
#include <libtune/space/slice_sums.hpp>
#include <libtune/space/step.hpp>

#include <array>
#include <optional>
#include <random>

namespace tune::space {

/// Candidates of a step, by number.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;
};

enum class Order : std::uint8_t { in_sequence, any };

/// Runs one step over a range of its candidates, and gives the survivors a batch at a time.
class Cursor {
 public:
  /// `above` holds the parents; it is null for a plan's root.
  Cursor(const Step& step, const Cursor* above, Range range, Order order = Order::in_sequence);

  /// Starts again, under the batch that the cursor above has now.
  void restart(Range range, Order order);

  /// Moves to the next batch. False when there is none.
  bool next(Monitor& monitor) { return advance(monitor, false); }
  /// The same, but where it would cost more to pick out the survivors than to carry the others
  /// along, the batch is a whole slice: one row, under consecutive parents from first_parent().
  bool next_or_slice(Monitor& monitor) { return advance(monitor, across_parents_); }
  /// If the batch is such a slice, these apply in place of `parents` and `rows`.
  [[nodiscard]] bool is_slice() const { return is_slice_; }
  [[nodiscard]] std::size_t slice_row() const { return probed_.first_row; }
  [[nodiscard]] const SliceVerdicts& slice_verdicts() const { return slice_verdicts_; }

  /// Fills the batch with survivors drawn at random instead. Returns the share that survived.
  double sample(std::mt19937_64& random);
  /// Drops all but these rows from the columns. `parents` and `rows` no longer apply after it.
  void keep(const std::int64_t* selection, std::size_t size);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const double* column(std::size_t i) const { return columns_[i]; }
  /// Whether the survivors of one parent are next to each other.
  [[nodiscard]] bool is_by_parent() const { return !across_parents_; }
  /// A survivor's parent is first_parent() + parents()[i]; its row of the variable is rows()[i].
  [[nodiscard]] std::size_t first_parent() const { return first_parent_; }
  [[nodiscard]] const std::int64_t* parents() const { return parents_; }
  [[nodiscard]] const std::int64_t* rows() const { return rows_; }

  /// For each row, the number of the context that it gives a fold below.
  [[nodiscard]] std::array<std::int32_t, expr::batch_rows> contexts_of(const Step& fold) const;

  /// All candidates of a step below, under the present batch.
  [[nodiscard]] Range below(const Step& step) const { return {0, size_ * step.variable->rows}; }

 private:
  using Columns = boost::container::small_vector<const double*, 8>;

  /// Consecutive candidates. Candidate i has parent first_parent + parents[i], and row rows[i] or,
  /// across parents, first_row.
  struct Slice {
    std::size_t first_parent = 0;
    std::size_t first_row = 0;
    std::size_t size = 0;
    const std::int64_t* parents = nullptr;
    const std::int64_t* rows = nullptr;
  };

  bool advance(Monitor& monitor, bool may_give_slice);
  void decide_slice();
  [[nodiscard]] bool is_worth_carrying(std::size_t survivors) const;
  [[nodiscard]] bool has_body_already() const {
    return step_.comparison && step_.comparison->has_body;
  }
  void give_slice(bool as_slice);
  void gather_pending();
  void give_gathered();
  void take_columns(const expr::Frame& frame, std::size_t first_output = 0);
  expr::Scratch<double>& inputs_of(const Step::Stage& stage) {
    return &stage == &step_.body ? body_inputs_ : test_inputs_;
  }
  void take_slice(Monitor& monitor);
  void run_on_slice(const Step::Stage& stage, expr::Frame& frame, Slice slice);
  void run_on_list(const Step::Stage& stage, expr::Frame& frame, const std::int64_t* parents,
                   const std::int64_t* rows, std::size_t size);
  SliceVerdicts verdicts_of_probe(std::size_t size);

  const Step& step_;
  const Cursor* above_;
  Range range_;
  /// Candidates are numbered row * parents + parent instead. A slice is then one row under many
  /// parents, so the columns above serve as they are and the row's values are constants.
  bool across_parents_ = false;
  const expr::SimdKernels& kernels_ = expr::simd_kernels();
  expr::Frame probe_;
  expr::Frame body_;
  std::optional<expr::Frame> comparison_;
  // A verdict may be an input as it is, and has to outlast the body, which so has inputs of its
  // own.
  expr::Scratch<double> test_inputs_;
  expr::Scratch<double> body_inputs_;
  expr::Scratch<std::int64_t> lists_;
  std::optional<expr::Scratch<double>> kept_;
  Columns columns_;
  Columns verdicts_;
  std::array<const double*, 2> sides_{};
  SliceVerdicts slice_verdicts_;

  // Survivors of the latest slice that have not gone into a batch yet.
  Slice probed_;
  SlicePositions survivors_;
  Range pending_;
  // Survivors that are listed for the next batch.
  std::size_t gathered_ = 0;

  std::size_t size_ = 0;
  std::size_t first_parent_ = 0;
  const std::int64_t* parents_ = nullptr;
  const std::int64_t* rows_ = nullptr;
  bool is_slice_ = false;
};

/// Estimates the candidates that a walk of the plan tests, by following random survivors down.
double estimate_candidates(const Plan& plan);

}  // namespace tune::space
