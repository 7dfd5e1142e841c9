#pragma once

#include <libtune/base/value.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <span>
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

using TakeFinding = std::function<void(const Finding&)>;

/// The answer of a regression gate.
class GateReport {
 public:
  /// Gives the same findings whenever it is called, but may leave out those of other verdicts than
  /// the one that is wanted.
  using Source = std::function<void(std::optional<Verdict> wanted, const TakeFinding&)>;

  std::string title;

  explicit GateReport(std::string heading = {}) : title(std::move(heading)) {}

  void add(Finding finding);
  /// A comparison has a finding for each entry of its files, so it makes them again when they are
  /// shown. There must be a verdict for each.
  void add(Source source, std::span<const Verdict> verdicts);

  /// In the order in which they were added.
  void for_each(std::optional<Verdict> wanted, const TakeFinding& take) const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t count(Verdict verdict) const {
    return counts_[static_cast<std::size_t>(verdict)];
  }
  [[nodiscard]] bool passed() const { return count(Verdict::fail) == 0; }

 private:
  std::vector<Source> sources_;
  std::array<std::size_t, static_cast<std::size_t>(Verdict::note) + 1> counts_{};
};

}  // namespace tune
