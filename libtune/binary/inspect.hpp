#pragma once

#include <libtune/binary/launch_hints.hpp>
#include <libtune/occupancy/launch.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tune {

/// A compiled kernel, and what it would run on.
struct PlacedKernel {
  std::string file{};
  CompiledKernel kernel{};
  /// Nothing if its target is not named, or is not in the catalogue.
  std::optional<Device> device{};
};

/// With a device, keeps only the kernels that run on it, and throws if none does. Otherwise each is
/// placed on its own architecture.
std::vector<PlacedKernel> place_kernels(const std::vector<std::string>& paths,
                                        const std::optional<Device>& device);

/// The kernel's own cluster is part of the launch.
LaunchReport examine(const Device& device, const CompiledKernel& kernel, const Block& block,
                     bool advise = true);

struct InspectOptions {
  std::optional<Device> device{};
  LaunchHints hints{};
};

struct Inspection {
  std::string file{};
  CompiledKernel kernel{};
  /// Its source is "best" if nothing gives it, and it is then the size with the most occupancy.
  std::optional<KnownThreads> threads{};
  /// Nothing if the architecture is not known.
  std::optional<LaunchReport> report{};

  [[nodiscard]] bool cannot_launch() const { return report && !report->refusals.empty(); }
  /// Of registers and shared memory, the one that can grow by the smallest share.
  [[nodiscard]] std::optional<Cliff> nearest_cliff() const;
};

std::vector<Inspection> inspect(const std::vector<std::string>& paths,
                                const InspectOptions& options = {});

}  // namespace tune
