#include <libtune/space/tally.hpp>

#include <libtune/base/error.hpp>
#include <libtune/space/walk.hpp>

#include <fmt/format.h>

#include <random>
#include <set>

namespace tune::space {
namespace {

template <class Key>
struct Request {
  Key offset;
  std::uint32_t* indices;
};

template <class Offset>
using Requests = std::vector<Request<Offset>>;

// Finds the requested configurations among those below one row of the step above. Requests that
// share a path share its counting, so any number of them costs a few counts of the group.
template <class Key>
class Descent {
 public:
  Descent(const Walk<CountAlgebra<Key>>& walk, const Step& step, const Cursor* above,
          Monitor& monitor)
      : walk_(walk),
        step_(step),
        monitor_(monitor),
        cursor_(step, above, {}),
        below_(step.folds.size()) {}

  // An `Offset` must hold the number of configurations below that row.
  template <class Offset>
  void find(std::size_t parent, Requests<Offset> requests) {
    std::ranges::sort(requests, std::less(), &Request<Offset>::offset);
    const std::size_t rows = step_.variable->rows;
    cursor_.restart({parent * rows, (parent + 1) * rows}, Order::in_sequence);
    std::span<Request<Offset>> left = requests;
    Offset passed = 0;
    std::vector<std::vector<Key>> sums(step_.folds.size());
    while (!left.empty() && cursor_.next(monitor_)) {
      for (std::size_t f = 0; f < sums.size(); ++f)
        sums[f] = walk_.sums_of(step_.folds[f], cursor_);
      for (std::size_t i = 0; i < cursor_.size() && !left.empty(); ++i) {
        Offset count = 1;
        for (const std::vector<Key>& sum : sums) count *= static_cast<Offset>(sum[i]);
        const Offset end = passed + count;
        std::size_t found = 0;
        for (; found < left.size() && left[found].offset < end; ++found)
          left[found].offset -= passed;
        if (found > 0) enter_row(i, sums, left.first(found));
        left = left.subspan(found);
        passed = end;
      }
    }
  }

 private:
  // An offset within a row is a number with a digit for each fold, of which the last is the least.
  template <class Offset>
  void enter_row(std::size_t i, const std::vector<std::vector<Key>>& sums,
                 std::span<Request<Offset>> requests) {
    const Variable& variable = *step_.variable;
    const auto row = static_cast<std::size_t>(cursor_.rows()[i]);
    for (std::size_t p = 0; p < variable.parameters.size(); ++p) {
      for (const Request<Offset>& request : requests)
        request.indices[variable.parameters[p]] = variable.indices[p][row];
    }
    for (std::size_t f = sums.size(); f-- > 0;) {
      if (!below_[f])
        below_[f] = std::make_unique<Descent>(walk_, step_.folds[f], &cursor_, monitor_);
      const auto base = static_cast<Offset>(sums[f][i]);
      // Even in a vast space, most steps are deep ones with few configurations below them.
      if (base <= UINT64_MAX) {
        below_[f]->find(i, take_digits<std::uint64_t>(requests, base, f == 0));
      } else {
        below_[f]->find(i, take_digits<Offset>(requests, base, f == 0));
      }
    }
  }

  template <class Digit, class Offset>
  static Requests<Digit> take_digits(std::span<Request<Offset>> requests, const Offset& base,
                                     bool is_last) {
    Requests<Digit> digits;
    digits.reserve(requests.size());
    for (auto& [offset, indices] : requests) {
      digits.push_back({static_cast<Digit>(is_last ? offset : offset % base), indices});
      if (!is_last) offset /= base;
    }
    return digits;
  }

  const Walk<CountAlgebra<Key>>& walk_;
  const Step& step_;
  Monitor& monitor_;
  Cursor cursor_;
  std::vector<std::unique_ptr<Descent>> below_;
};

// Written out because the standard distributions differ between libraries, and stop at 64 bits.
Wide draw_below(const Wide& limit, std::mt19937_64& random) {
  Wide draw = random();
  for (Wide reach = 1; reach < limit; reach <<= 64) draw = (draw << 64) + random();
  return draw % limit;
}

}  // namespace

std::vector<std::vector<std::uint32_t>> locate(const Graph& graph, std::span<const Group> groups,
                                               std::size_t parameter_count,
                                               std::span<const Count> positions, Monitor& monitor) {
  std::vector<std::vector<std::uint32_t>> found(positions.size(),
                                                std::vector<std::uint32_t>(parameter_count));
  std::vector<Wide> counts;
  Wide total = 1;
  for (const Group& group : groups)
    total *= counts.emplace_back(to_wide(count_of(graph, {&group, 1}, monitor)));
  std::vector<Wide> rests;
  for (const Count& position : positions) {
    if (rests.emplace_back(to_wide(position)) >= total) {
      throw Error("there is no configuration at index " + to_string(position) + "; the space has " +
                  total.str());
    }
  }
  for (std::size_t g = groups.size(); g-- > 0 && !positions.empty();) {
    const KeyLayout layout({&groups[g], 1});
    with_key_type(layout, [&]<class Key>(const Key&) {
      std::vector<Request<Key>> requests;
      for (std::size_t i = 0; i < rests.size(); ++i) {
        requests.push_back({static_cast<Key>(rests[i] % counts[g]), found[i].data()});
        rests[i] /= counts[g];
      }
      const Walk<CountAlgebra<Key>> walk(
          compile(graph, arrange_for_listing(graph, groups[g]), {}, Folds::stay), layout, monitor);
      walk.in_pass(
          [&] { Descent<Key>(walk, walk.root(), nullptr, monitor).find(0, std::move(requests)); });
    });
  }
  return found;
}

std::vector<std::vector<std::uint32_t>> sample(const Graph& graph, std::span<const Group> groups,
                                               std::size_t parameter_count, std::size_t size,
                                               std::uint64_t seed, Monitor& monitor) {
  const Wide total = to_wide(count_of(graph, groups, monitor));
  const Wide wanted = std::min(total, Wide(size));
  if (wanted > limits::results)
    throw Error(fmt::format("a sample is limited to {} configurations", limits::results));
  // Floyd's method: exactly one draw for each member, however full the sample is.
  std::mt19937_64 random(seed);
  std::set<Wide> chosen;
  for (Wide last = total - wanted; last < total; ++last) {
    if (!chosen.insert(draw_below(last + 1, random)).second) chosen.insert(last);
  }
  std::vector<Count> positions;
  positions.reserve(chosen.size());
  for (const Wide& position : chosen) positions.push_back(to_count(position));
  return locate(graph, groups, parameter_count, positions, monitor);
}

}  // namespace tune::space
