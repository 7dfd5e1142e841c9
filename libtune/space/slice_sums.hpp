#pragma once

#include <libtune/expr/simd.hpp>
#include <libtune/space/algebra.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace tune::space {

/// What decides consecutive candidates of a step.
struct SliceVerdicts {
  std::size_t size = 0;
  /// A column for each constraint, or else the two sides of the comparison.
  std::span<const double* const> columns{};
  /// `less`, `less_equal` or `equal`.
  std::optional<expr::Op> comparison{};
  /// What the comparison's left column is multiplied by.
  double factor = 1;

  /// A failure, which is NaN, rejects nothing.
  [[nodiscard]] bool passes(std::size_t i) const {
    if (!comparison)
      return std::ranges::none_of(columns, [i](const double* column) { return column[i] == 0; });
    const double left = columns[0][i] * factor;
    const double right = columns[1][i];
    if (left < right) return comparison != expr::Op::equal;
    if (left == right) return comparison != expr::Op::less;
    return !(left > right);
  }
};

/// Positions within a slice, with room for what whole vectors write past the last.
using SlicePositions = std::array<std::uint8_t, expr::column_stride>;
static_assert(expr::batch_rows <= 256);

/// Lists the candidates that pass, and returns how many there are.
std::size_t list_passing(const SliceVerdicts& slice, SlicePositions& positions);

using NarrowTally = TallyAlgebra<std::uint64_t>::Element;

/// For a slice that is one row under many parents: for each candidate i that passes, adds `own`
/// times `below[i]` to `sums[i]`. Without `below`, `own` alone is added. These work in whole
/// vectors, where those need not be multiplied, and return how many candidates that covers.
std::size_t add_vectors(const SliceVerdicts& slice, std::uint64_t own, const std::uint64_t* below,
                        std::uint64_t* sums);
std::size_t add_vectors(const SliceVerdicts& slice, const NarrowTally& own,
                        const NarrowTally* below, NarrowTally* sums);

/// The same for all candidates, in any algebra.
template <class Algebra, class Element>
void add_passing(const Algebra& algebra, const SliceVerdicts& slice, const Element& own,
                 const Element* below, Element* sums) {
  std::size_t done = 0;
  if constexpr (requires { add_vectors(slice, own, below, sums); })
    done = add_vectors(slice, own, below, sums);
  for (std::size_t i = done; i < slice.size; ++i) {
    if (!slice.passes(i)) continue;
    if (below == nullptr) {
      algebra.add(sums[i], own);
    } else {
      algebra.add(sums[i], algebra.times(own, below[i]));
    }
  }
}

}  // namespace tune::space
