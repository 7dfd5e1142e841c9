#pragma once

#include <libtune/base/assert.hpp>
#include <libtune/space/algebra.hpp>
#include <libtune/space/cursor.hpp>
#include <libtune/space/key.hpp>
#include <libtune/space/sum_cache.hpp>

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace tune::space {

/// Runs a chain, and works out an element of an algebra for each row of its last level.
template <class Algebra>
class Walk {
 public:
  using Element = typename Algebra::Element;

  /// A batch of a step's rows. Their elements are worked out only if asked for, since a ranker
  /// needs those of few rows.
  class Rows {
   public:
    Rows(const Walk& walk, const Step& step, const Cursor& cursor, const Element* inherited)
        : algebra_(walk.algebra_),
          own_(walk.own_[step.number].data()),
          cursor_(cursor),
          inherited_(inherited) {}

    [[nodiscard]] std::size_t size() const { return cursor_.size(); }
    [[nodiscard]] const double* column(std::size_t i) const { return cursor_.column(i); }
    [[nodiscard]] Element operator[](std::size_t i) const {
      TUNE_ASSERT(i < size());
      if (filled_) return elements_[i];
      return algebra_.times(parent_elements()[cursor_.parents()[i]], own_[cursor_.rows()[i]]);
    }
    /// All of them, padded as a column is.
    Element* elements() {
      if (std::exchange(filled_, true)) return elements_.data();
      elements_.resize(size() + expr::simd_padding);
      const Element* from_parent = parent_elements();
      const std::int64_t* parents = cursor_.parents();
      const std::int64_t* rows = cursor_.rows();
      const Element* own = own_;
      Element* out = elements_.data();
      for (std::size_t i = 0, end = size(); i < end; ++i)
        out[i] = algebra_.times(from_parent[parents[i]], own[rows[i]]);
      return out;
    }
    void forget() { filled_ = false; }

   private:
    [[nodiscard]] const Element* parent_elements() const {
      return inherited_ + cursor_.first_parent();
    }

    const Algebra& algebra_;
    const Element* own_;
    const Cursor& cursor_;
    const Element* inherited_;
    std::vector<Element> elements_;
    bool filled_ = false;
  };

  using Visit = std::function<void(Rows&)>;
  /// The elements of the rows of variables that stand for a whole group.
  using Stored = std::map<const Variable*, std::vector<Element>>;

  Walk(const Graph& graph, const Chain& chain, const KeyLayout& layout, Monitor& monitor,
       std::span<const NodeId> outputs = {}, Stored stored = {}, Algebra algebra = {})
      : Walk(compile(graph, chain, outputs), layout, monitor, std::move(stored), algebra) {}
  Walk(Plan plan, const KeyLayout& layout, Monitor& monitor, Stored stored = {},
       Algebra algebra = {})
      : plan_(std::move(plan)),
        monitor_(monitor),
        algebra_(algebra),
        own_(plan_.step_count),
        caches_(plan_.step_count) {
    prepare(plan_.root, layout, stored);
  }

  /// In any order, `visit` is called from several threads at once.
  void run(Order order, const Visit& visit) const {
    const Element start = Algebra::single(0);
    in_pass(
        [&] { follow(plan_.root, nullptr, &start, {0, plan_.root.variable->rows}, order, visit); });
  }

  /// The sum over a chain that has only folds.
  [[nodiscard]] Element total() const {
    Element sum{};
    run(Order::in_sequence, [&](Rows& rows) { sum = rows[0]; });
    return sum;
  }

  /// The sum of a fold, with all that is folded below it, for each row of the batch above.
  [[nodiscard]] std::vector<Element> sums_of(const Step& step, const Cursor& above) const {
    std::vector<Element> sums;
    std::unique_ptr<FoldRoom> room;
    sum_up(step, above, sums, room);
    return sums;
  }

  void in_pass(const std::function<void()>& pass) const {
    const auto weighed_pass = [&] {
      if constexpr (Algebra::can_fold) {
        if (!std::exchange(is_weighed_, true)) apply_weights(plan_.root);
      }
      pass();
    };
    monitor_.run_pass(weighed_pass, [this] { return estimate_candidates(plan_); });
  }
  [[nodiscard]] const Step& root() const { return plan_.root; }

 private:
  // About a tenth of a millisecond: far more than a task costs, and little to leave a core idle
  // for.
  static constexpr double task_cost = 1e6;

  // Each row's own element is then 1, unless its step has weights.
  static constexpr bool counts_only = std::same_as<Algebra, CountAlgebra<Element>>;

  struct FoldRoom;

  // The memory for the folds of one step, which is kept from batch to batch.
  struct Below {
    std::vector<std::unique_ptr<FoldRoom>> rooms{};
    std::vector<Element> products{};
    std::vector<Element> sums{};
  };

  struct FoldRoom {
    FoldRoom(const Step& step, const Cursor& above) : cursor(step, &above, {}) {}

    Cursor cursor;
    Below below;
  };

  void prepare(const Step& step, const KeyLayout& layout, Stored& stored) {
    caches_[step.number] = SumCache<Element>(step.context_count);
    auto& own = own_[step.number];
    if (const auto found = stored.find(step.variable.get()); found != stored.end()) {
      own = std::move(found->second);
    } else if constexpr (counts_only) {
      own.assign(step.variable->rows, 1);
    } else {
      own.reserve(step.variable->rows);
      for (const auto& key : keys_of<typename Algebra::Key>(layout, *step.variable)) {
        own.push_back(Algebra::single(key));
      }
    }
    if (step.weights) prepare(*step.weights, layout, stored);
    for (const Step& child : step.folds) prepare(child, layout, stored);
    if (step.next) prepare(*step.next, layout, stored);
  }

  void apply_weights(const Step& step) const {
    for (const Step& child : step.folds) apply_weights(child);
    if (step.next) apply_weights(*step.next);
    if (!step.weights) return;
    const Step& weights = *step.weights;
    apply_weights(weights);
    Element* own = own_[step.number].data();
    Cursor cursor(weights, nullptr, {0, weights.variable->rows});
    for (Below below; cursor.next(monitor_); own += cursor.size())
      multiply(own, product_of_folds(weights, cursor, below), cursor.size());
  }

  [[nodiscard]] std::optional<std::size_t> split_point(const Step& step, Range range) const {
    const std::size_t size = range.end - range.begin;
    if (!monitor_.parallel() || size <= expr::batch_rows ||
        static_cast<double>(size) * step.cost < task_cost) {
      return std::nullopt;
    }
    return range.begin + (size / expr::batch_rows + 1) / 2 * expr::batch_rows;
  }

  template <class ElementAt>
  void add_to_parents(Element* sums, const Cursor& cursor, ElementAt element_at) const {
    const std::int64_t* parents = cursor.parents();
    const std::size_t size = cursor.size();
    if (!cursor.is_by_parent()) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < size; ++i) algebra_.add(sums[parents[i]], element_at(i));
      return;
    }
    // A parent's sum can stay in registers.
    for (std::size_t i = 0; i < size;) {
      const std::int64_t parent = parents[i];
      Element sum = std::move(sums[parent]);
      for (; i < size && parents[i] == parent; ++i) algebra_.add(sum, element_at(i));
      sums[parent] = std::move(sum);
    }
  }

  // Adds the element of each candidate, with all that is folded below it, to its parent's sum.
  void fold(const Step& step, const Cursor& above, Range range, Order order, Element* sums,
            std::unique_ptr<FoldRoom>& room) const {
    if (const auto middle = split_point(step, range)) {
      std::vector<Element> others(above.size());
      std::unique_ptr<FoldRoom> other_room;
      Monitor::fork(
          [&] { fold(step, above, {range.begin, *middle}, order, sums, room); },
          [&] { fold(step, above, {*middle, range.end}, order, others.data(), other_room); });
      for (std::size_t i = 0; i < others.size(); ++i) algebra_.add(sums[i], others[i]);
      return;
    }
    const Element* own = own_[step.number].data();
    if (!room) room = std::make_unique<FoldRoom>(step, above);
    Cursor& cursor = room->cursor;
    for (cursor.restart(range, order); cursor.next_or_slice(monitor_);) {
      const Element* below =
          step.folds.empty() ? nullptr : product_of_folds(step, cursor, room->below);
      Element* parent_sums = sums + cursor.first_parent();
      const std::int64_t* rows = cursor.rows();
      if (cursor.is_slice()) {
        add_passing(algebra_, cursor.slice_verdicts(), own[cursor.slice_row()], below, parent_sums);
      } else if (counts_only && below != nullptr && !step.weights) {
        add_to_parents(parent_sums, cursor, [=](std::size_t i) -> auto& { return below[i]; });
      } else if (below == nullptr) {
        add_to_parents(parent_sums, cursor, [=](std::size_t i) -> auto& { return own[rows[i]]; });
      } else {
        add_to_parents(parent_sums, cursor,
                       [&](std::size_t i) { return algebra_.times(own[rows[i]], below[i]); });
      }
    }
  }

  void sum_up(const Step& step, const Cursor& above, std::vector<Element>& sums,
              std::unique_ptr<FoldRoom>& room) const {
    const std::size_t size = above.size();
    if (step.context.empty()) {
      sums.assign(size, Element());
      return fold(step, above, above.below(step), Order::any, sums.data(), room);
    }
    sums.resize(size);
    const std::array<std::int32_t, expr::batch_rows> contexts = above.contexts_of(step);
    SumCache<Element>& cache = caches_[step.number];
    const std::size_t rows = step.variable->rows;
    for (std::size_t i = 0; i < size; ++i) {
      const auto context = static_cast<std::size_t>(contexts[i]);
      if (const Element* known = cache.find(context)) {
        sums[i] = *known;
        continue;
      }
      sums[i] = {};
      fold(step, above, {i * rows, (i + 1) * rows}, Order::in_sequence, sums.data(), room);
      cache.keep(context, sums[i]);
    }
  }

  void multiply(Element* elements, const Element* factors, std::size_t size) const {
    for (std::size_t i = 0; i < size; ++i) elements[i] = algebra_.times(elements[i], factors[i]);
  }

  // For each row of the batch. The step must have a fold.
  const Element* product_of_folds(const Step& step, const Cursor& cursor, Below& below) const {
    below.rooms.resize(step.folds.size());
    sum_up(step.folds[0], cursor, below.products, below.rooms[0]);
    for (std::size_t f = 1; f < step.folds.size(); ++f) {
      sum_up(step.folds[f], cursor, below.sums, below.rooms[f]);
      multiply(below.products.data(), below.sums.data(), cursor.size());
    }
    return below.products.data();
  }

  static void drop_empty(Cursor& cursor, Element* elements) {
    std::array<std::int64_t, expr::batch_rows> kept;
    std::size_t size = 0;
    for (std::size_t i = 0; i < cursor.size(); ++i) {
      kept[size] = static_cast<std::int64_t>(i);
      size += Algebra::empty(elements[i]) ? 0 : 1;
    }
    if (size == cursor.size()) return;
    expr::gather(elements, kept.data(), elements, size);
    cursor.keep(kept.data(), size);
  }

  void follow(const Step& step, const Cursor* above, const Element* inherited, Range range,
              Order order, const Visit& visit) const {
    if (const auto middle = order == Order::any ? split_point(step, range) : std::nullopt) {
      Monitor::fork([&] { follow(step, above, inherited, {range.begin, *middle}, order, visit); },
                    [&] { follow(step, above, inherited, {*middle, range.end}, order, visit); });
      return;
    }
    Cursor cursor(step, above, range, order);
    [[maybe_unused]] Below below;
    for (Rows rows(*this, step, cursor, inherited); cursor.next(monitor_); rows.forget()) {
      if constexpr (Algebra::can_fold) {
        if (!step.folds.empty()) {
          multiply(rows.elements(), product_of_folds(step, cursor, below), cursor.size());
          drop_empty(cursor, rows.elements());
        }
      }
      if (cursor.size() == 0) continue;
      if (step.next) {
        follow(*step.next, &cursor, rows.elements(), cursor.below(*step.next), order, visit);
      } else {
        visit(rows);
      }
    }
  }

  Plan plan_;
  Monitor& monitor_;
  Algebra algebra_;
  mutable bool is_weighed_ = false;
  mutable std::vector<std::vector<Element>> own_;  // by step, for each row of its variable
  mutable std::vector<SumCache<Element>> caches_;  // by step
};

/// The elements of all of a chain's rows in order, or nothing if there are more than `most`.
template <class Algebra>
std::optional<std::vector<typename Algebra::Element>> collect(const Graph& graph,
                                                              const Chain& chain,
                                                              const KeyLayout& layout,
                                                              Monitor& monitor, std::size_t most) {
  struct TooMany {};
  std::vector<typename Algebra::Element> rows;
  try {
    Walk<Algebra>(graph, chain, layout, monitor).run(Order::in_sequence, [&](auto& batch) {
      rows.insert(rows.end(), batch.elements(), batch.elements() + batch.size());
      if (rows.size() > most) throw TooMany{};
    });
  } catch (const TooMany&) {
    return std::nullopt;
  }
  return rows;
}

/// Makes a short chain into one level with a row for each of its rows, so that it is not searched
/// again under every row of the chains outside it. A long chain is left as it is.
template <class Algebra>
void tabulate(const Graph& graph, Chain& chain, const KeyLayout& layout, Monitor& monitor,
              typename Walk<Algebra>::Stored& stored) {
  constexpr std::size_t most_rows = 1 << 15;
  if (chain.size() == 1 && chain[0].constraints.empty() && chain[0].folds.empty()) return;
  auto rows = collect<Algebra>(graph, chain, layout, monitor, most_rows);
  if (!rows) return;
  ParameterSet parameters;
  for (const Level& level : chain) parameters |= level.variable->parameter_set();
  chain = {Level{variable_of(layout, parameters, *rows, Algebra::first)}};
  stored[chain[0].variable.get()] = std::move(*rows);
}

}  // namespace tune::space
