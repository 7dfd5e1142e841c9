#pragma once

#include <libtune/base/error.hpp>
#include <libtune/binary/compiled_kernel.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace tune::compile {

/// A line of a build log, without its colours. Build systems put text before and after it.
struct LogLine {
  std::string_view text{};
  SourcePosition position{};

  [[nodiscard]] bool has(std::string_view part) const {
    return text.find(part) != std::string_view::npos;
  }
  /// What follows the label, up to any of `ends`. Empty if the label is not there.
  [[nodiscard]] std::string after(std::string_view label, std::string_view ends = " \t\r") const;
  /// These give nothing if the label is not there, and throw if the number is not.
  [[nodiscard]] std::optional<int> number_before(std::string_view label) const;
  [[nodiscard]] std::optional<int> number_after(std::string_view label) const;
};

/// Throws the Error for a report that has not ended.
[[noreturn]] void fail_unfinished(const CompiledKernel& kernel, const SourcePosition& position,
                                  bool another_began);

/// The line without the escape sequences of a terminal.
std::string without_colours(std::string_view line);

}  // namespace tune::compile
