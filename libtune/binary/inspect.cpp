#include <libtune/binary/inspect.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>
#include <libtune/binary/kernel_files.hpp>
#include <libtune/device/catalogue.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace tune {
namespace {

std::optional<Device> own_device(const std::string& target) try {
  const Architecture architecture = find_architecture(target);
  return Device{.id = architecture.name, .architecture = architecture};
} catch (const Error&) {
  return std::nullopt;
}

Inspection inspected(const PlacedKernel& placed, const LaunchHints& hints) {
  Inspection result{placed.file, placed.kernel, threads_of(placed.kernel, hints)};
  const SharedFormulas shared{dynamic_shared_of(placed.kernel, hints)};
  const Block unsized = placed.kernel.block(0);
  if (!result.threads && placed.device) {
    const Architecture& architecture = placed.device->architecture;
    const auto best = best_block_size(architecture, unsized, shared);
    result.threads = {best ? best->threads : architecture.warp_size, "best"};
  }
  if (!result.threads) return result;
  const Block block = shared.resized(unsized, result.threads->threads);
  if (shared.dynamic_bytes) result.kernel.dynamic_shared_bytes = block.dynamic_shared_bytes;
  if (placed.device) result.report = examine(*placed.device, placed.kernel, block);
  return result;
}

}  // namespace

std::vector<PlacedKernel> place_kernels(const std::vector<std::string>& paths,
                                        const std::optional<Device>& device) {
  std::vector<PlacedKernel> placed;
  std::map<std::string, std::optional<Device>> by_target;
  std::set<std::string> other_targets;
  for (const std::string& path : paths) {
    for (CompiledKernel& kernel : read_compiled_kernels(path)) {
      const std::string target = kernel.architecture;
      if (!device) {
        if (!by_target.contains(target)) by_target[target] = own_device(target);
        placed.push_back({path, std::move(kernel), by_target[target]});
      } else if (runs_on(target, device->architecture)) {
        if (!kernel.has_target()) kernel.set_target(device->architecture.name);
        placed.push_back({path, std::move(kernel), device});
      } else {
        other_targets.insert(target == "gfx" ? "AMD" : target == "sm" ? "NVIDIA" : target);
      }
    }
  }
  if (placed.empty() && device && !paths.empty()) {
    throw Error("no kernel is built for " + device->architecture.name + ", only for " +
                printable(join({other_targets.begin(), other_targets.end()})));
  }
  return placed;
}

LaunchReport examine(const Device& device, const CompiledKernel& kernel, const Block& block,
                     bool advise) {
  const Launch launch{
      .block = {block.threads, 1, 1}, .resources = block, .cluster = kernel.cluster};
  if (kernel.cluster == one_by_one || device.sm_count > 0) return examine(device, launch, advise);
  // Whether a cluster fits at all does not depend on the number of SMs, given a whole GPC of them.
  LaunchReport report = examine(
      with_sm_count(device, std::max(1, device.architecture.max_sms_per_gpc)), launch, advise);
  report.fit.reset();
  return report;
}

std::optional<Cliff> Inspection::nearest_cliff() const {
  std::optional<Cliff> nearest;
  const auto room = [](const Cliff& cliff) {
    return 1 - static_cast<double>(cliff.value) / std::max(cliff.most, 1);
  };
  for (const Cliff& cliff : report ? report->cliffs : std::vector<Cliff>()) {
    const bool is_chosen_by_hand = cliff.resource == "threads" || cliff.resource == "barriers";
    if (!is_chosen_by_hand && (!nearest || room(cliff) < room(*nearest))) nearest = cliff;
  }
  return nearest;
}

std::vector<Inspection> inspect(const std::vector<std::string>& paths,
                                const InspectOptions& options) {
  std::vector<Inspection> found;
  std::vector<std::string> names;
  for (const PlacedKernel& placed : place_kernels(paths, options.device)) {
    found.push_back(inspected(placed, options.hints));
    names.push_back(placed.kernel.name());
  }
  check_hints(options.hints, names);
  return found;
}

}  // namespace tune
