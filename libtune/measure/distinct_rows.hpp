#pragma once

#include <libtune/format/packed_values.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <optional>
#include <span>

/// Rows count as equal here if a file could have written one for the other, as with 1, 1.0 and "1".
namespace tune {

/// One form for the values that count as equal.
Value plain_form(const Value& value);

/// Equal for equal rows, and all but certainly different for others.
std::uint64_t fingerprint_of(std::span<const Value> row);

/// Numbers rows of one length in the order in which they first come, and keeps each once, packed.
class DistinctRows {
 public:
  /// It is size() for one that is new.
  std::uint32_t number_of(std::span<const Value> row);
  [[nodiscard]] std::optional<std::uint32_t> find(std::span<const Value> row) const;
  /// As it was first given.
  void read(std::uint32_t number, std::span<Value> row) const;
  [[nodiscard]] std::size_t size() const { return starts_.size(); }

 private:
  /// The key that the row has, or would get: the first from its fingerprint on that no other has.
  [[nodiscard]] std::uint64_t key_of(std::span<const Value> row) const;

  PackedValues values_;
  std::deque<std::size_t> starts_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> numbers_;
};

}  // namespace tune
