#include <libtune/model/detail/access_pattern.hpp>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

namespace tune::model {
namespace {

// Warps differ only in where they start within a row, which comes round within a few.
constexpr int most_warps = 4;

// The bits of a pattern's four numbers, and its division.
using PatternKey = std::array<std::uint64_t, 5>;

struct PatternHash {
  std::size_t operator()(const PatternKey& key) const {
    // Round numbers differ in their high bits, so each brings those to a place of its own.
    return std::rotl(key[0], 12) ^ std::rotl(key[1], 44) ^ key[2] ^ std::rotl(key[3], 28) ^ key[4];
  }
};

// Spaces repeat a few patterns over and over, and playing one out takes far longer than looking it
// up.
void transactions_of_rows(const Division& division, const double* const* in, double* out,
                          std::size_t size) {
  constexpr std::size_t most_known = 1 << 14;
  thread_local boost::unordered_flat_map<PatternKey, double, PatternHash> storage;
  auto& known = storage;
  if (known.size() > most_known) known.clear();
  const auto division_key = static_cast<std::uint64_t>(division.unit_bytes << 16 |
                                                       division.banks << 8 | division.warp_size);
  const auto bits = [](double number) { return std::bit_cast<std::uint64_t>(number); };
  for (std::size_t i = 0; i < size; ++i) {
    const Pattern<double> pattern{in[0][i], in[1][i], in[2][i], in[3][i]};
    if (i > 0 &&
        pattern == Pattern<double>{in[0][i - 1], in[1][i - 1], in[2][i - 1], in[3][i - 1]}) {
      out[i] = out[i - 1];
      continue;
    }
    const auto [entry, is_new] =
        known.try_emplace({bits(pattern.bytes), bits(pattern.stride), bits(pattern.row_stride),
                           bits(pattern.row_threads), division_key});
    if (is_new) entry->second = transactions(division, pattern);
    out[i] = entry->second;
  }
}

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
  auto function = std::bind_front(transactions_of_rows, division);
  const expr::ValueRange range{.low = 1, .high = 1e5, .may_be_real = true, .whole = false};
  expr::Graph& graph = parts[0].graph();
  return {graph,
          graph.external(std::move(function),
                         {parts[0].id(), parts[1].id(), row_stride.id(), parts[3].id()}, range)};
}

}  // namespace tune::model
