#pragma once

#include <compare>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tune {

/// A number of configurations. Real spaces pass 2^64, so it has no upper limit.
class Count {
 public:
  Count(std::uint64_t value = 0) : low_(value) {}
  /// From decimal digits.
  static Count parse(std::string_view digits);

  [[nodiscard]] std::optional<std::uint64_t> to_uint64() const;
  [[nodiscard]] double to_double() const;

  friend Count operator+(const Count& a, const Count& b);
  /// Requires a >= b.
  friend Count operator-(const Count& a, const Count& b);
  friend Count operator*(const Count& a, const Count& b);
  friend std::strong_ordering operator<=>(const Count& a, const Count& b);
  friend bool operator==(const Count&, const Count&) = default;

 private:
  friend struct CountLimbs;
  std::uint64_t low_;
  std::vector<std::uint64_t> high_;  // least significant first; empty below 2^64
};

std::string to_string(const Count& count);
std::ostream& operator<<(std::ostream& out, const Count& count);

}  // namespace tune
