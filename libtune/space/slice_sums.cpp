#include <libtune/space/slice_sums.hpp>

#include <libtune/base/dispatch.hpp>

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libtune/space/slice_sums.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tune::space::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<std::uint64_t, 8>;
constexpr Words words;

// Returns each(rejects), where rejects(i) is a mask over the vector of candidates that starts at i.
template <class Each>
HWY_INLINE std::size_t with_rejections(const SliceVerdicts& slice, Each each) {
  const hn::Rebind<double, Words> reals;
  const std::span<const double* const> columns = slice.columns;
  const auto is_zero = [reals](auto values) HWY_ATTR { return hn::Eq(values, hn::Zero(reals)); };
  if (columns.empty())
    return each([reals](std::size_t /*i*/) HWY_ATTR { return hn::FirstN(reals, 0); });
  const auto left = [reals, side = columns.front()](std::size_t i)
                        HWY_ATTR { return hn::LoadU(reals, side + i); };
  const auto right = [reals, side = columns.back()](std::size_t i)
                         HWY_ATTR { return hn::LoadU(reals, side + i); };
  if (!slice.comparison && columns.size() <= 2)
    return each([=](std::size_t i)
                    HWY_ATTR { return hn::Or(is_zero(left(i)), is_zero(right(i))); });
  if (!slice.comparison) {
    return each([=](std::size_t i) HWY_ATTR {
      auto rejected = is_zero(left(i));
      for (const double* column : columns.subspan(1))
        rejected = hn::Or(rejected, is_zero(hn::LoadU(reals, column + i)));
      return rejected;
    });
  }
  const auto product = [=, factor = slice.factor](std::size_t i)
                           HWY_ATTR { return hn::Mul(left(i), hn::Set(reals, factor)); };
  // Each of these is false for NaN.
  if (slice.comparison == expr::Op::less_equal)
    return each([=](std::size_t i) HWY_ATTR { return hn::Gt(product(i), right(i)); });
  if (slice.comparison == expr::Op::less)
    return each([=](std::size_t i) HWY_ATTR { return hn::Ge(product(i), right(i)); });
  return each([=](std::size_t i) HWY_ATTR {
    return hn::Or(hn::Lt(product(i), right(i)), hn::Gt(product(i), right(i)));
  });
}

// Calls add(i, rejected) for the vector of candidates that starts at each i.
template <class Add>
HWY_INLINE std::size_t for_each_vector(const SliceVerdicts& slice, Add add) {
  const std::size_t lanes = hn::Lanes(words);
  const std::size_t end = slice.size / lanes * lanes;
  return with_rejections(slice, [=](auto rejects) HWY_ATTR {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < end; i += lanes) add(i, hn::RebindMask(words, rejects(i)));
    return end;
  });
}

// For each mask of eight candidates, the positions of those that are not rejected, a byte each.
constexpr auto passing_bytes = [] {
  std::array<std::uint64_t, 256> table{};
  for (std::size_t mask = 0; mask < table.size(); ++mask) {
    for (std::uint64_t bit = 8; bit-- > 0;) {
      if ((mask >> bit & 1) == 0) table[mask] = table[mask] << 8 | bit;
    }
  }
  return table;
}();

std::size_t list_candidates(const SliceVerdicts& slice, std::uint8_t* positions) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t in_each_byte = 0x0101010101010101;
  const hn::Rebind<double, Words> reals;
  const std::size_t done = slice.size / 8 * 8;
  std::size_t count = with_rejections(slice, [=](auto rejects) HWY_ATTR {
    std::size_t listed = 0;
    std::uint64_t firsts = 0;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < done; i += 8, firsts += 8 * in_each_byte) {
      std::size_t mask = 0;
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(reals)) {
        std::array<std::uint8_t, 8> bits;
        hn::StoreMaskBits(reals, rejects(i + lane), bits.data());
        mask |= std::size_t{bits[0]} << lane;
      }
      const std::uint64_t bytes = passing_bytes[mask] + firsts;
      std::memcpy(positions + listed, &bytes, sizeof bytes);
      listed += 8 - hwy::PopCount(mask);
    }
    return listed;
  });
  for (std::size_t i = done; i < slice.size; ++i) {
    positions[count] = static_cast<std::uint8_t>(i);
    count += slice.passes(i) ? 1 : 0;
  }
  return count;
}

std::size_t add_counts(const SliceVerdicts& slice, std::uint64_t own, const std::uint64_t* below,
                       std::uint64_t* sums) {
  const auto add = [sums](std::size_t i, auto rejected, auto count) HWY_ATTR {
    const auto sum = hn::LoadU(words, sums + i);
    hn::StoreU(hn::Add(sum, hn::IfThenZeroElse(rejected, count)), words, sums + i);
  };
  if (below == nullptr)
    return for_each_vector(slice, [=](std::size_t i, auto rejected)
                                      HWY_ATTR { add(i, rejected, hn::Set(words, own)); });
  return for_each_vector(slice, [=](std::size_t i, auto rejected)
                                    HWY_ATTR { add(i, rejected, hn::LoadU(words, below + i)); });
}

std::size_t add_tallies(const SliceVerdicts& slice, NarrowTally own, const NarrowTally* below,
                        NarrowTally* sums) {
  static_assert(sizeof(NarrowTally) == 2 * sizeof(std::uint64_t));
  return for_each_vector(slice, [=](std::size_t i, auto rejected) HWY_ATTR {
    auto count = hn::Set(words, own.count);
    auto first = hn::Zero(words);
    if (below != nullptr) hn::LoadInterleaved2(words, &below[i].count, count, first);
    count = hn::IfThenZeroElse(rejected, count);
    first = hn::Add(first, hn::Set(words, own.first));

    auto sum_count = hn::Zero(words);
    auto sum_first = hn::Zero(words);
    hn::LoadInterleaved2(words, &sums[i].count, sum_count, sum_first);
    // The first key of an empty tally means nothing.
    first = hn::IfThenElse(hn::Eq(sum_count, hn::Zero(words)), first, hn::Min(first, sum_first));
    first = hn::IfThenElse(hn::Eq(count, hn::Zero(words)), sum_first, first);
    hn::StoreInterleaved2(hn::Add(sum_count, count), first, words, &sums[i].count);
  });
}

}  // namespace
}  // namespace tune::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tune::space {

std::size_t list_passing(const SliceVerdicts& slice, SlicePositions& positions) {
  return TUNE_DISPATCH(list_candidates)(slice, positions.data());
}

std::size_t add_vectors(const SliceVerdicts& slice, std::uint64_t own, const std::uint64_t* below,
                        std::uint64_t* sums) {
  if (own != 1 && below != nullptr) return 0;
  return TUNE_DISPATCH(add_counts)(slice, own, below, sums);
}

std::size_t add_vectors(const SliceVerdicts& slice, const NarrowTally& own,
                        const NarrowTally* below, NarrowTally* sums) {
  if (own.count != 1 && below != nullptr) return 0;
  return TUNE_DISPATCH(add_tallies)(slice, own, below, sums);
}

}  // namespace tune::space
#endif
