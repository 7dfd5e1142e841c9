#pragma once

#include <libtune/occupancy/occupancy.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tune {

/// What a compiler says of one kernel, for one architecture. What it did not say is left empty.
struct CompiledKernel {
  std::string symbol{};
  std::string architecture{};
  int registers = 0;
  /// Without the driver's reserve.
  int static_shared_bytes = 0;
  std::optional<int> dynamic_shared_bytes{};
  std::optional<int> barriers{};
  /// Spills and local arrays.
  int stack_bytes = 0;
  std::optional<int> spill_store_bytes{};
  std::optional<int> spill_load_bytes{};
  /// The block size that it must have, and the most that it may have.
  std::optional<int> required_threads{};
  std::optional<int> max_threads{};
  /// ptxas made its wgmma instructions wait for each other, for lack of registers.
  bool wgmma_serialised = false;

  /// The symbol, demangled.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] Block block(int threads) const;
  bool operator==(const CompiledKernel&) const = default;
};

/// The kernels in the output of `ptxas -v`, nvcc or NVRTC, which may be mixed with any other lines.
/// Throws if a report is cut short or mixed up with another.
std::vector<CompiledKernel> parse_ptxas_log(std::string_view log, const std::string& file);

/// Whether the bytes start an ELF file for NVIDIA GPUs.
bool is_cubin(std::string_view bytes);
/// Throws if it is damaged.
std::vector<CompiledKernel> parse_cubin(std::string bytes, const std::string& file);

}  // namespace tune
