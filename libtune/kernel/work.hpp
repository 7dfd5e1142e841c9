#pragma once

#include <libtune/expr/expression.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tune {

/// Expressions by key. A key that is left out has a default; docs/model.md lists them.
using WorkFacts = std::map<std::string, Expression, std::less<>>;

inline constexpr std::array<std::string_view, 17> work_keys{"steps",
                                                            "stages",
                                                            "round_trips",
                                                            "barriers",
                                                            "independent",
                                                            "fp32",
                                                            "fp64",
                                                            "fp16",
                                                            "integer",
                                                            "special",
                                                            "tensor_fp16",
                                                            "tensor_tf32",
                                                            "tensor_8bit",
                                                            "tensor_async",
                                                            "footprint_bytes",
                                                            "dram_bytes",
                                                            "spilled_registers"};

inline constexpr std::array<std::string_view, 5> access_keys{"count", "bytes", "stride",
                                                             "row_stride", "row_threads"};

/// One load or store instruction of a kernel, or several with the same pattern.
struct Access {
  enum class Kind : std::uint8_t { global_load, global_store, shared_load, shared_store };

  Kind kind = Kind::global_load;
  /// It is outside the main loop.
  bool once = false;
  WorkFacts facts{};

  bool operator==(const Access&) const = default;
};

/// What a block does, as read off the kernel's source.
struct WorkDescription {
  WorkFacts facts{};
  std::vector<Access> accesses{};

  [[nodiscard]] bool empty() const { return facts.empty() && accesses.empty(); }
  bool operator==(const WorkDescription&) const = default;
};

}  // namespace tune
