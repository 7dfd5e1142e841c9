#include <libtune/model/detail/access_pattern.hpp>

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace tune::model {
namespace {

// Warps differ only in where they start within a row, which comes round within a few.
constexpr int most_warps = 4;

using PatternKey = std::array<double, 4>;

// Spaces repeat a few patterns over and over, and playing one out takes far longer than looking it
// up.
class PatternCache {
 public:
  double turns_of(const Division& division, const PatternKey& key) {
    // Any mix will do; the whole key is compared.
    const double mixed =
        (key[0] * 0.37 + key[1] * 1.41) + (key[2] * 2.71 + key[3] * 0.577) + division.unit_bytes;
    Slot& slot =
        slots_[std::bit_cast<std::uint64_t>(mixed) * 0x9E3779B97F4A7C15 >> (64 - index_bits)];
    if (slot.key != key || slot.division != division)
      slot = {key, division, transactions(division, {key[0], key[1], key[2], key[3]})};
    return slot.transactions;
  }

 private:
  static constexpr int index_bits = 12;
  struct Slot {
    PatternKey key{};
    Division division{};
    double transactions = 0;
  };
  std::vector<Slot> slots_ = std::vector<Slot>(1 << index_bits);
};

// Consecutive units of memory, from `first` up to but not including `end`.
struct UnitRun {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

// The most distinct units that any one bank has to serve.
std::int64_t busiest_bank(std::span<UnitRun> runs, std::int64_t banks) {
  if (!std::ranges::is_sorted(runs, {}, &UnitRun::first))
    std::ranges::sort(runs, {}, &UnitRun::first);
  std::int64_t of_each_bank = 0;
  // Of what is left over after whole rounds of the banks: those with over 0 units, over 1, and so
  // on.
  boost::container::small_vector<std::uint64_t, Division::most_lanes> banks_over;
  std::int64_t counted_end = 0;
  const int bank_shift = std::countr_zero(static_cast<std::uint64_t>(banks));
  for (const UnitRun& run : runs) {
    const std::int64_t first = std::max(run.first, counted_end);
    counted_end = std::max(run.end, counted_end);
    const std::int64_t units = counted_end - first;
    of_each_bank += units >> bank_shift;
    const std::uint64_t unwrapped = ((std::uint64_t{1} << (units & (banks - 1))) - 1)
                                    << (first & (banks - 1));
    std::uint64_t added = (unwrapped | unwrapped >> banks) & ((std::uint64_t{1} << banks) - 1);
    for (std::size_t level = 0; added != 0; ++level) {
      if (level == banks_over.size()) banks_over.push_back(0);
      added &= std::exchange(banks_over[level], banks_over[level] | added);
    }
  }
  return of_each_bank + std::ssize(banks_over);
}

}  // namespace

double transactions(const Division& division, const Pattern<double>& pattern) {
  const auto row_threads = static_cast<int>(pattern.row_threads);
  const auto bytes = static_cast<int>(pattern.bytes);
  const int warps = std::min(most_warps, row_threads / std::gcd(row_threads, division.warp_size));
  const int unit_shift = std::countr_zero(static_cast<unsigned>(division.unit_bytes));
  const auto address_of = [&](int column, int row) {
    return static_cast<std::int64_t>(column * pattern.stride + row * pattern.row_stride);
  };
  // Then the threads of a row skip no unit, and make one run.
  const bool is_dense = pattern.stride <= std::max(bytes, division.unit_bytes);
  std::int64_t total = 0;
  boost::container::small_vector<UnitRun, Division::most_lanes> runs;
  int column = 0;
  int row = 0;
  for (int warp = 0; warp < warps; ++warp) {
    runs.clear();
    for (int lanes_left = division.warp_size; lanes_left > 0;) {
      const int lanes = is_dense ? std::min(lanes_left, row_threads - column) : 1;
      const std::int64_t last_byte = address_of(column + lanes - 1, row) + bytes - 1;
      runs.push_back({address_of(column, row) >> unit_shift, (last_byte >> unit_shift) + 1});
      lanes_left -= lanes;
      column += lanes;
      if (column < row_threads) continue;
      column = 0;
      ++row;
    }
    total += busiest_bank({runs.data(), runs.size()}, division.banks);
  }
  return static_cast<double>(total) / warps;
}

expr::Formula transactions(const Division& division, const Pattern<expr::Formula>& pattern) {
  const std::array parts{pattern.bytes, pattern.stride, pattern.row_stride, pattern.row_threads};
  if (std::ranges::all_of(
          parts, [](expr::Formula part) { return part.range().low == part.range().high; })) {
    return parts[0].lift(
        transactions(division, Pattern<double>{parts[0].range().low, parts[1].range().low,
                                               parts[2].range().low, parts[3].range().low}));
  }
  // If none of those warps reaches a second row, the distance to that makes no difference.
  const expr::Formula spans_rows =
      min(pattern.row_threads % division.warp_size > 0,
          pattern.row_threads < static_cast<double>(most_warps * division.warp_size));
  const expr::Formula row_stride = pattern.row_stride * spans_rows;
  auto function = [division](const double* const* in, double* out, std::size_t size) {
    thread_local PatternCache storage;
    PatternCache& cache = storage;
    PatternKey previous{};
    for (std::size_t i = 0; i < size; ++i) {
      const PatternKey key{in[0][i], in[1][i], in[2][i], in[3][i]};
      out[i] = i > 0 && key == previous ? out[i - 1] : cache.turns_of(division, key);
      previous = key;
    }
  };
  const expr::ValueRange range{.low = 1, .high = 1e5, .may_be_real = true, .whole = false};
  expr::Graph& graph = parts[0].graph();
  return {graph,
          graph.external(std::move(function),
                         {parts[0].id(), parts[1].id(), row_stride.id(), parts[3].id()}, range)};
}

}  // namespace tune::model
