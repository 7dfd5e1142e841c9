#pragma once

#include <libtune/expr/scalar.hpp>

#include <cstddef>
#include <cstdint>

namespace tune::expr {

/// Rows in a batch: enough to hide the cost of dispatch, few enough that its columns stay in L1.
inline constexpr std::size_t batch_rows = 256;
/// The most rows in one vector.
inline constexpr std::size_t vector_rows = 8;
/// Kernels work in whole vectors, so they may read and write this many rows past a column's end.
inline constexpr std::size_t simd_padding = 2 * vector_rows;
inline constexpr std::size_t column_stride = batch_rows + simd_padding;

/// A column or, with a mask of zero, a constant repeated for `vector_rows` rows; as a routine's
/// input, for `simd_padding`.
struct Operand {
  const double* data = nullptr;
  std::size_t mask = SIZE_MAX;
};

using SimdFunction = void (*)(Operand a, Operand b, const Operand& c, double* out,
                              std::size_t size);

/// What a column has on either side of a bound.
struct Split {
  std::size_t rows_at_most = 0;
  /// Infinite if there is none.
  double least_above = 0;
};

/// The vector code, for one instruction set. Every kernel gives the same bits on each set.
struct SimdKernels {
  /// Null if the operation has no kernel. Whole operands within the exact limit allow a faster one.
  SimdFunction (*operation)(Op op, bool small_whole);
  /// outer(inner(a, b), c), rounded as the two operations would be. Null if there is no such
  /// kernel.
  SimdFunction (*joined)(Op inner, Op outer);
  /// a, with NaN for an infinity.
  SimdFunction finite;
  /// a, with NaN where b is NaN.
  SimdFunction taint;
  void (*repeat)(double value, double* out, std::size_t size);
  void (*repeat_index)(std::int64_t value, std::int64_t* out, std::size_t size);
  /// out[i] = first + positions[i].
  void (*widen_positions)(const std::uint8_t* positions, std::int64_t first, std::int64_t* out,
                          std::size_t size);
  /// out[i] = source[rows[i]], where rows start anywhere and rise by 0 or 1.
  void (*spread)(const double* source, const std::int64_t* rows, double* out, std::size_t size);
  /// Lists the rows in which the column is at most `limit`, and returns how many there are.
  std::size_t (*select_at_most)(const double* column, double limit, std::int64_t* rows,
                                std::size_t size);
  Split (*split_at)(const double* column, double bound, std::size_t size);
  /// Values that do not fit are moved to the nearer end.
  void (*narrow)(const double* column, std::int32_t* out, std::size_t size);
  void (*widen)(const std::int32_t* column, double* out, std::size_t size);
};

/// The kernels for the best instruction set that this processor has.
const SimdKernels& simd_kernels();

/// out[i] = source[rows[i]]. Plain loads beat the gather instructions on current processors.
template <class T>
void gather(const T* source, const std::int64_t* rows, T* out, std::size_t size) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < size; ++i) out[i] = source[rows[i]];
}

}  // namespace tune::expr
