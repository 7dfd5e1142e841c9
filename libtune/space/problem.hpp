#pragma once

#include <libtune/core/value.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace tune {

/// What one problem value may be: one of `values` or, without those, a whole number in a range.
struct AllowedValues {
  std::string name{};
  std::vector<Value> values{};
  /// Other spellings, each with the value that it stands for.
  NamedValues aliases{};
  std::int64_t least = INT64_MIN;
  std::int64_t most = INT64_MAX;

  bool operator==(const AllowedValues&) const = default;
};

/// Throws for an unknown name, for text in place of a number, and for a value that is not allowed.
/// A whole float in place of an integer becomes that integer, and an alias its value.
void set_problem_value(NamedValues& problem, const std::vector<AllowedValues>& allowed,
                       const std::string& name, const Value& value);

}  // namespace tune
