#pragma once

#include <libtune/base/count.hpp>
#include <libtune/base/run.hpp>
#include <libtune/space/config.hpp>
#include <libtune/space/description.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <variant>
#include <vector>

namespace tune {

namespace space {
struct Network;
}

/// The value index of one parameter in every configuration, in the narrowest type that holds it.
using IndexList =
    std::variant<std::vector<std::uint8_t>, std::vector<std::uint16_t>, std::vector<std::uint32_t>>;

struct Listing {
  std::size_t rows = 0;
  std::vector<IndexList> columns{};  // one for each parameter
};

/// The valid configurations of a description. Their product is never stored. They have an order
/// that is the generator's own, the same on every run and in `stream`, `list` and `at`.
class Space {
 public:
  /// `facts` are further names for expressions, such as those of device_facts(). Throws if an
  /// expression is faulty, or fails on a configuration that no constraint rejects.
  explicit Space(const SpaceDescription& description, const NamedValues& facts = {},
                 RunOptions options = {});

  [[nodiscard]] const Axes& axes() const;
  [[nodiscard]] Config config(std::span<const std::uint32_t> indices) const;
  /// The number of configurations before the constraints, and after them.
  [[nodiscard]] const Count& cartesian() const;
  [[nodiscard]] Count count() const;

  /// Throws for a position of count() or more. Asking for many at once is much the faster way.
  [[nodiscard]] std::vector<Config> at(std::span<const Count> positions) const;
  [[nodiscard]] Config at(const Count& position) const;
  /// Distinct configurations, each equally likely; all of them if there are no more than `size`.
  [[nodiscard]] std::vector<Config> sample(std::size_t size, std::uint64_t seed) const;

  /// Calls `visit` with each configuration's value indices until it returns false.
  void stream(const std::function<bool(std::span<const std::uint32_t>)>& visit) const;
  [[nodiscard]] Listing list() const;

 private:
  RunOptions options_;
  std::shared_ptr<const space::Network> network_;
};

}  // namespace tune
