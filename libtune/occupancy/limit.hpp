#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tune {

/// What bounds a launch. Where several forbid one, the first is the reason given.
enum class Limit : std::uint8_t {
  block_size,  // threads, the block's dimensions or the launch bounds
  warps,
  registers,
  scalar_registers,
  shared_memory,
  barriers,
  tensor_memory,
  blocks,
  grid,
  cluster,
};

inline constexpr std::size_t limit_count = static_cast<std::size_t>(Limit::cluster) + 1;

std::string_view to_string(Limit limit);

/// Vector code holds a number of blocks or, where there is none, one of these negative codes.
/// Taking the least of several then keeps the first reason.
constexpr int refusal(Limit limit) {
  return static_cast<int>(limit) - static_cast<int>(limit_count);
}
constexpr Limit refused_by(int code) {
  return static_cast<Limit>(code + static_cast<int>(limit_count));
}

}  // namespace tune
