#pragma once

#include <libtune/base/value.hpp>

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tune {

/// A parameter with its value list worked out.
struct Axis {
  std::string name{};
  std::vector<Value> values{};

  bool operator==(const Axis&) const = default;
};

using Axes = std::vector<Axis>;

/// One value for each parameter of a space, in the order written.
class Config {
 public:
  Config() = default;
  Config(std::shared_ptr<const Axes> axes, std::vector<std::uint32_t> indices)
      : axes_(std::move(axes)), indices_(std::move(indices)) {}

  [[nodiscard]] std::size_t size() const { return indices_.size(); }
  [[nodiscard]] const std::string& name(std::size_t i) const { return (*axes_)[i].name; }
  [[nodiscard]] const Value& value(std::size_t i) const { return (*axes_)[i].values[indices_[i]]; }
  [[nodiscard]] const Axis& axis(std::size_t i) const { return (*axes_)[i]; }
  /// Throws for an unknown name.
  [[nodiscard]] const Value& operator[](std::string_view parameter) const;
  /// Each value's position in its parameter's list.
  [[nodiscard]] const std::vector<std::uint32_t>& indices() const { return indices_; }
  [[nodiscard]] NamedValues named_values() const;

  friend bool operator==(const Config& a, const Config& b);

 private:
  std::shared_ptr<const Axes> axes_;
  std::vector<std::uint32_t> indices_;
};

/// "bx=32 by=4".
std::string to_string(const Config& config);
std::ostream& operator<<(std::ostream& out, const Config& config);

}  // namespace tune

template <>
struct std::hash<tune::Config> {
  std::size_t operator()(const tune::Config& config) const;
};
