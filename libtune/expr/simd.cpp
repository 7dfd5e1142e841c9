#include <libtune/expr/simd.hpp>

#include <libtune/base/dispatch.hpp>
#include <libtune/expr/value_range.hpp>

#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libtune/expr/simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tune::expr::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Reals = hn::CappedTag<double, vector_rows>;
using Rows = hn::RebindToSigned<Reals>;
using Narrow = hn::Rebind<std::int32_t, Reals>;
using V = hn::Vec<Reals>;
constexpr Reals reals;

HWY_INLINE V load(Operand operand, std::size_t row) {
  return hn::LoadU(reals, operand.data + (row & operand.mask));
}

HWY_INLINE V truth(hn::Mask<Reals> mask) { return hn::IfThenElseZero(mask, hn::Set(reals, 1)); }

template <Op Operation>
HWY_INLINE V compute(V a, [[maybe_unused]] V b, [[maybe_unused]] V c) {
  if constexpr (Operation == Op::absolute) return hn::Abs(a);
  if constexpr (Operation == Op::floor) return hn::Floor(a);
  if constexpr (Operation == Op::ceil) return hn::Ceil(a);
  if constexpr (Operation == Op::to_int) return hn::Trunc(a);
  if constexpr (Operation == Op::square_root) return hn::Sqrt(a);
  if constexpr (Operation == Op::failed) return truth(hn::IsNaN(a));
  if constexpr (Operation == Op::add) return hn::Add(a, b);
  if constexpr (Operation == Op::subtract) return hn::Sub(a, b);
  if constexpr (Operation == Op::multiply) return hn::Mul(a, b);
  if constexpr (Operation == Op::divide) return hn::Div(a, b);
  if constexpr (Operation == Op::floor_divide) return hn::Floor(hn::Div(a, b));
  if constexpr (Operation == Op::ceil_divide) return hn::Ceil(hn::Div(a, b));
  if constexpr (Operation == Op::modulo) return hn::Sub(a, hn::Mul(hn::Floor(hn::Div(a, b)), b));
  if constexpr (Operation == Op::less) return truth(hn::Lt(a, b));
  if constexpr (Operation == Op::less_equal) return truth(hn::Le(a, b));
  if constexpr (Operation == Op::equal) return truth(hn::Eq(a, b));
  if constexpr (Operation == Op::not_equal) return truth(hn::Not(hn::Eq(a, b)));
  if constexpr (Operation == Op::minimum) return hn::Min(a, b);
  if constexpr (Operation == Op::maximum) return hn::Max(a, b);
  if constexpr (Operation == Op::or_else) return hn::IfThenElse(hn::IsNaN(a), b, a);
  if constexpr (Operation == Op::select) return hn::IfThenElse(hn::Eq(a, hn::Zero(reals)), c, b);
}

template <class Function>
HWY_INLINE void map_with(Operand a, Operand b, Operand c, double* out, std::size_t size,
                         Function f) {
  const std::size_t lanes = hn::Lanes(reals);
  for (std::size_t i = 0; i < size; i += 2 * lanes) {
    const V first = f(load(a, i), load(b, i), load(c, i));
    const V second = f(load(a, i + lanes), load(b, i + lanes), load(c, i + lanes));
    hn::StoreU(first, reals, out + i);
    hn::StoreU(second, reals, out + i + lanes);
  }
}

template <Op Operation>
void map(Operand a, Operand b, const Operand& c, double* out, std::size_t size) {
  map_with(a, b, c, out, size, [](V x, V y, V z) HWY_ATTR { return compute<Operation>(x, y, z); });
}

// Dividing and then rounding down is Python's answer only for small whole numbers. Floats often
// are such numbers, as in `a % (b / c)`, so each vector is checked.
template <Op Operation>
void map_floats(Operand a, Operand b, const Operand& /*c*/, double* out, std::size_t size) {
  const V limit = hn::Set(reals, exact_integer_limit);
  for (std::size_t i = 0; i < size; i += hn::Lanes(reals)) {
    const V x = load(a, i);
    const V y = load(b, i);
    const auto whole = hn::And(hn::Eq(x, hn::Floor(x)), hn::Eq(y, hn::Floor(y)));
    if (hn::AllTrue(reals, hn::And(whole, hn::Le(hn::Max(hn::Abs(x), hn::Abs(y)), limit)))) {
      hn::StoreU(compute<Operation>(x, y, x), reals, out + i);
      continue;
    }
    for (std::size_t row = i; row < HWY_MIN(size, i + hn::Lanes(reals)); ++row) {
      const double left = a.data[row & a.mask];
      const double right = b.data[row & b.mask];
      out[row] = Operation == Op::modulo         ? floor_remainder(left, right)
                 : Operation == Op::floor_divide ? floor_quotient(left, right)
                                                 : -floor_quotient(-left, right);
    }
  }
}

template <Op... Operations>
SimdFunction find_among(Op op) {
  static constexpr auto by_op = [] {
    std::array<SimdFunction, static_cast<std::size_t>(Op::select) + 1> table{};
    ((table[static_cast<std::size_t>(Operations)] = &map<Operations>), ...);
    return table;
  }();
  return by_op[static_cast<std::size_t>(op)];
}

SimdFunction operation(Op op, bool small_whole) {
  if (!small_whole && op == Op::modulo) return &map_floats<Op::modulo>;
  if (!small_whole && op == Op::floor_divide) return &map_floats<Op::floor_divide>;
  if (!small_whole && op == Op::ceil_divide) return &map_floats<Op::ceil_divide>;
  return find_among<Op::absolute, Op::floor, Op::ceil, Op::to_int, Op::square_root, Op::failed,
                    Op::add, Op::subtract, Op::multiply, Op::divide, Op::floor_divide,
                    Op::ceil_divide, Op::modulo, Op::less, Op::less_equal, Op::equal, Op::not_equal,
                    Op::minimum, Op::maximum, Op::or_else, Op::select>(op);
}

template <Op Inner, Op Outer>
void map_joined(Operand a, Operand b, const Operand& c, double* out, std::size_t size) {
  map_with(a, b, c, out, size,
           [](V x, V y, V z) HWY_ATTR { return compute<Outer>(compute<Inner>(x, y, z), z, z); });
}

template <Op Outer, Op... Inners>
SimdFunction find_joined(Op inner) {
  SimdFunction found = nullptr;
  ((found = inner == Inners ? &map_joined<Inners, Outer> : found), ...);
  return found;
}

SimdFunction joined(Op inner, Op outer) {
  if (outer == Op::add)
    return find_joined<Op::add, Op::multiply, Op::add, Op::divide, Op::maximum>(inner);
  if (outer == Op::multiply)
    return find_joined<Op::multiply, Op::multiply, Op::add, Op::subtract, Op::divide, Op::minimum,
                       Op::maximum>(inner);
  if (outer == Op::minimum)
    return find_joined<Op::minimum, Op::multiply, Op::divide, Op::minimum, Op::maximum>(inner);
  if (outer == Op::maximum)
    return find_joined<Op::maximum, Op::multiply, Op::add, Op::divide, Op::minimum, Op::maximum>(
        inner);
  return nullptr;
}

void finite(Operand a, Operand /*b*/, const Operand& /*c*/, double* out, std::size_t size) {
  for (std::size_t i = 0; i < size; i += hn::Lanes(reals)) {
    const V x = load(a, i);
    hn::StoreU(hn::Add(x, hn::Sub(x, x)), reals, out + i);
  }
}

void taint(Operand a, Operand b, const Operand& /*c*/, double* out, std::size_t size) {
  for (std::size_t i = 0; i < size; i += hn::Lanes(reals)) {
    const V source = load(b, i);
    hn::StoreU(hn::IfThenElse(hn::IsNaN(source), source, load(a, i)), reals, out + i);
  }
}

template <class T>
void repeat(T value, T* out, std::size_t size) {
  const hn::Rebind<T, Reals> lanes;
  for (std::size_t i = 0; i < size; i += hn::Lanes(lanes))
    hn::StoreU(hn::Set(lanes, value), lanes, out + i);
}

HWY_INLINE hn::Vec<Rows> load_positions(const std::uint8_t* positions) {
  return hn::PromoteTo(
      Rows(), hn::PromoteTo(Narrow(), hn::LoadU(hn::Rebind<std::uint8_t, Reals>(), positions)));
}

void widen_positions(const std::uint8_t* positions, std::int64_t first, std::int64_t* out,
                     std::size_t size) {
  for (std::size_t i = 0; i < size; i += hn::Lanes(reals))
    hn::StoreU(hn::Add(load_positions(positions + i), hn::Set(Rows(), first)), Rows(), out + i);
}

void spread(const double* source, const std::int64_t* rows, double* out, std::size_t size) {
  for (std::size_t i = 0; i < size; i += hn::Lanes(reals)) {
    const std::int64_t first = rows[i];
    const auto offsets = hn::Sub(hn::LoadU(Rows(), rows + i), hn::Set(Rows(), first));
    const V window = hn::LoadU(reals, source + first);
    hn::StoreU(hn::TableLookupLanes(window, hn::IndicesFromVec(reals, offsets)), reals, out + i);
  }
}

// For each mask of eight bits, the positions of those that are set. Highway's Compress would do,
// but under g++ 12 it copies its own table to the stack on every call.
constexpr auto set_bits = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (std::size_t mask = 0; mask < table.size(); ++mask) {
    for (std::uint8_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((mask >> bit & 1) != 0) table[mask][count++] = bit;
    }
  }
  return table;
}();

// Lists the rows for which `keep_from(row)`, a mask over the vector that starts there, is set.
template <class KeepFrom>
HWY_INLINE std::size_t select_rows(std::int64_t* out, std::size_t size, KeepFrom keep_from) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < size; i += hn::Lanes(reals)) {
    std::array<std::uint8_t, 8> mask;
    hn::StoreMaskBits(reals, keep_from(i), mask.data());
    const auto offsets = load_positions(set_bits[mask[0]].data());
    hn::StoreU(hn::Add(offsets, hn::Set(Rows(), static_cast<std::int64_t>(i))), Rows(), out + kept);
    kept += hwy::PopCount(mask[0]);
  }
  while (kept > 0 && static_cast<std::size_t>(out[kept - 1]) >= size) --kept;
  return kept;
}

std::size_t select_at_most(const double* column, double limit, std::int64_t* rows,
                           std::size_t size) {
  // Once a ranker has its leaders, most batches have no such row.
  auto any = hn::FirstN(reals, 0);
  for (std::size_t i = 0; i < size; i += hn::Lanes(reals)) {
    any = hn::Or(any, hn::Le(hn::LoadU(reals, column + i), hn::Set(reals, limit)));
  }
  if (hn::AllFalse(reals, any)) return 0;
  return select_rows(rows, size, [=](std::size_t i) HWY_ATTR {
    return hn::Le(hn::LoadU(reals, column + i), hn::Set(reals, limit));
  });
}

Split split_at(const double* column, double bound, std::size_t size) {
  const std::size_t lanes = hn::Lanes(reals);
  const V none = hn::Set(reals, HUGE_VAL);
  auto count = hn::Zero(Rows());
  const auto take = [&](V x, V& least) HWY_ATTR {
    const auto is_at_most = hn::Le(x, hn::Set(reals, bound));
    count = hn::Sub(count, hn::VecFromMask(Rows(), hn::RebindMask(Rows(), is_at_most)));
    least = hn::Min(least, hn::IfThenElse(is_at_most, none, x));
  };
  // Two of them, so that one need not wait for the other.
  V even = none;
  V odd = none;
  std::size_t i = 0;
  for (; i + 2 * lanes <= size; i += 2 * lanes) {
    take(hn::LoadU(reals, column + i), even);
    take(hn::LoadU(reals, column + i + lanes), odd);
  }
  for (; i < size; i += lanes)
    take(hn::IfThenElse(hn::FirstN(reals, size - i), hn::LoadU(reals, column + i), none), even);
  return {static_cast<std::size_t>(hn::GetLane(hn::SumOfLanes(Rows(), count))),
          hn::GetLane(hn::MinOfLanes(reals, hn::Min(even, odd)))};
}

void narrow(const double* column, std::int32_t* out, std::size_t size) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < size; i += hn::Lanes(reals))
    hn::StoreU(hn::DemoteTo(Narrow(), hn::LoadU(reals, column + i)), Narrow(), out + i);
}

void widen(const std::int32_t* column, double* out, std::size_t size) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < size; i += hn::Lanes(reals)) {
    hn::StoreU(hn::PromoteTo(reals, hn::LoadU(Narrow(), column + i)), reals, out + i);
  }
}

const SimdKernels* kernels() {
  static constexpr SimdKernels table{
      &operation,       &joined,   &finite, &taint, &repeat<double>, &repeat<std::int64_t>,
      &widen_positions, &spread,

      &select_at_most,  &split_at, &narrow, &widen};
  return &table;
}

}  // namespace
}  // namespace tune::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tune::expr {

const SimdKernels& simd_kernels() { return *TUNE_DISPATCH(kernels)(); }

}  // namespace tune::expr
#endif
