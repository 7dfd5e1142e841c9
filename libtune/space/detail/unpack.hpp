#pragma once

#include <cstddef>
#include <cstdint>

namespace tune::space {

/// out[i] = (keys[i] >> shift) & mask, for a mask of at most eight bits. It works in whole vectors:
/// both arrays must be padded as lanes.hpp says.
void unpack_bytes(const std::uint64_t* keys, int shift, std::uint64_t mask, std::uint8_t* out,
                  std::size_t size);

}  // namespace tune::space
