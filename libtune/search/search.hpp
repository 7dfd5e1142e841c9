#pragma once

#include <libtune/rank/rank.hpp>
#include <libtune/search/trial.hpp>

#include <memory>
#include <vector>

namespace tune {

struct SearchOptions {
  std::uint64_t seed = 0;
  /// Runs of the same kernel on other devices or problems. They guide the search, and are never
  /// taken for its own measurements.
  std::vector<std::vector<Trial>> warm_start{};
  RunOptions run{};
};

/// Finds a fast configuration in few measurements. It starts from the model's estimates, and learns
/// their error. The same seed and calls give the same candidates. For one thread at a time.
class Search {
 public:
  Search(Kernel kernel, Device device, SearchOptions options = {});

  /// Up to `count` configurations that are neither told nor pending, which they now become. None if
  /// none are left.
  std::vector<Config> ask(std::size_t count = 1);
  /// Returns false, and changes nothing, for a configuration that has been told before.
  bool tell(const Trial& trial);
  /// Makes a configuration pending, or lets it be asked for again.
  void set_pending(const Config& config, bool pending);

  /// Throws unless the values are those of a valid configuration.
  [[nodiscard]] Config config_of(const NamedValues& values) const;
  [[nodiscard]] bool is_told(const Config& config) const;
  [[nodiscard]] const SearchReport& report() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Throws unless the values are those of a valid configuration of the space, whose axes these are.
Config checked_config(const SpaceDescription& space, const NamedValues& facts, const Axes& axes,
                      const NamedValues& values);

}  // namespace tune
