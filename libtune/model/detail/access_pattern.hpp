#pragma once

#include <libtune/expr/formula.hpp>

#include <cstdint>

namespace tune::model {

/// Thread t touches `bytes` bytes at (t % row_threads) * stride + (t / row_threads) * row_stride.
template <class Number>
struct Pattern {
  Number bytes;
  Number stride;
  Number row_stride;
  Number row_threads;

  bool operator==(const Pattern&) const = default;
};

/// How memory is divided, for the purpose of serving a warp. All are powers of two.
struct Division {
  static constexpr int most_lanes = 64;

  int warp_size = 32;
  int unit_bytes = 4;
  /// With banks, units that lie in different banks are served together. At most 32.
  int banks = 1;
};

/// The transactions that one instruction of a warp takes, on average over the warps of a block: the
/// most distinct units that it needs from any one bank.
double transactions(const Division& division, const Pattern<double>& pattern);
expr::Formula transactions(const Division& division, const Pattern<expr::Formula>& pattern);

}  // namespace tune::model
