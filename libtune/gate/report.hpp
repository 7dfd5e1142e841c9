#pragma once

#include <libtune/base/value.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace tune {

enum class Verdict : std::uint8_t { pass, fail, waived, inconclusive, note };

struct Finding {
  std::string subject{};
  Verdict verdict = Verdict::pass;
  /// What it is about, such as "blocks" or "slowdown".
  std::string rule{};
  std::string message{};
  /// What would put it right, or why it is waived.
  std::string mend{};
  NamedValues figures{};
};

/// The answer of a regression gate.
struct GateReport {
  std::string title{};
  std::vector<Finding> findings{};

  [[nodiscard]] std::size_t count(Verdict verdict) const {
    return static_cast<std::size_t>(std::ranges::count(findings, verdict, &Finding::verdict));
  }
  [[nodiscard]] bool passed() const { return count(Verdict::fail) == 0; }
};

}  // namespace tune
