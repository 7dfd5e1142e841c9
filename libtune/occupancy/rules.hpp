#pragma once

#include <libtune/device/architecture.hpp>

#include <cstdint>

/// The one statement of the residency rules. A function named for a limit gives the blocks that
/// this limit alone allows on an SM: zero, some, or `unlimited`.
namespace tune::rules {

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return divide_up(a, b) * b; }

int warps_of(const Architecture& a, int threads);
int by_block_size(const Architecture& a, int threads, int max_threads);
int by_warps(const Architecture& a, int warps);

/// The registers that a thread occupies in the file, or `unlimited` if it cannot have that many.
int combined_registers(const Architecture& a, int registers, int accumulators);
std::int64_t registers_per_warp(const Architecture& a, int combined);
/// The registers that a launch is checked for, against registers_per_block.
std::int64_t checked_registers(const Architecture& a, int warps, int combined);
int by_registers(const Architecture& a, int warps, int combined);
int by_scalar_registers(const Architecture& a, int warps, int scalar_registers);

std::int64_t allocated_shared_bytes(const Architecture& a, std::int64_t bytes);
/// The shared memory that an SM is set up with: at least the preference, and at least one block's.
int shared_bytes_on_sm(const Architecture& a, std::int64_t allocated_bytes, int carveout);
int by_shared_memory(const Architecture& a, std::int64_t bytes, int carveout, bool opt_in);

int by_barriers(const Architecture& a, int warps, int barriers);
int by_tensor_memory(const Architecture& a, int columns);

}  // namespace tune::rules
