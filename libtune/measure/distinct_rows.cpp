#include <libtune/measure/distinct_rows.hpp>

#include <boost/container_hash/hash.hpp>

#include <algorithm>

namespace tune {

Value plain_form(const Value& value) {
  return canonical(is_text(value) ? parse_value(std::get<std::string>(value)) : value);
}

std::uint64_t fingerprint_of(std::span<const Value> row) {
  std::size_t fingerprint = 0;
  for (const Value& value : row)
    boost::hash_combine(fingerprint, std::hash<Value>()(plain_form(value)));
  return fingerprint;
}

std::uint64_t DistinctRows::key_of(std::span<const Value> row) const {
  for (std::uint64_t key = fingerprint_of(row);; ++key) {
    const auto found = numbers_.find(key);
    if (found == numbers_.end()) return key;
    PackedValues::Reader kept(values_, starts_[found->second]);
    const auto is_next = [&](const Value& value) {
      return plain_form(value) == plain_form(kept.value());
    };
    if (std::ranges::all_of(row, is_next)) return key;
  }
}

std::uint32_t DistinctRows::number_of(std::span<const Value> row) {
  const auto [entry, is_new] =
      numbers_.try_emplace(key_of(row), static_cast<std::uint32_t>(size()));
  if (is_new) {
    starts_.push_back(values_.size_bytes());
    for (const Value& value : row) values_.add_value(value);
  }
  return entry->second;
}

std::optional<std::uint32_t> DistinctRows::find(std::span<const Value> row) const {
  const auto found = numbers_.find(key_of(row));
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

void DistinctRows::read(std::uint32_t number, std::span<Value> row) const {
  PackedValues::Reader kept(values_, starts_[number]);
  for (Value& value : row) value = kept.value();
}

}  // namespace tune
