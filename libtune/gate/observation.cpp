#include <libtune/gate/observation.hpp>

namespace tune {
namespace {

std::optional<int> unless_zero(int amount) {
  return amount != 0 ? std::optional(amount) : std::nullopt;
}

}  // namespace

Observation observe(const PlacedKernel& placed, std::optional<int> threads,
                    const LaunchHints& hints) {
  const CompiledKernel& kernel = placed.kernel;
  Observation seen{.block = kernel.block(0),
                   .shared = {dynamic_shared_of(kernel, hints)},
                   .has_unseen_bounds = threads && !kernel.shows_launch_bounds,
                   .may_use_wgmma = kernel.architecture == "sm_90a",
                   .wgmma_cause = kernel.wgmma_cause};
  if (threads) seen.block = seen.shared.resized(seen.block, *threads);
  seen.entry = {
      .kernel = kernel.name(),
      .device = placed.device ? placed.device->id : kernel.architecture,
      .threads = threads,
      .max_threads = unless_zero(seen.block.max_threads),
      .registers = kernel.registers,
      .accumulator_registers = unless_zero(kernel.accumulator_registers),
      .scalar_registers = unless_zero(kernel.scalar_registers),
      .shared_bytes = std::int64_t{kernel.static_shared_bytes} + seen.block.dynamic_shared_bytes,
      .dynamic_shared_bytes = kernel.dynamic_shared_bytes,
      .barriers = threads ? std::nullopt : std::optional(seen.block.barriers),
      .tensor_memory_columns = unless_zero(kernel.tensor_memory_columns),
      .spill_bytes = kernel.spill_store_bytes,
      .stack_bytes = kernel.stack_bytes,
      .wgmma_serialised = seen.may_use_wgmma || kernel.wgmma_serialised == true
                              ? kernel.wgmma_serialised
                              : std::nullopt};
  if (kernel.linkage == Linkage::unlinked_with_calls)
    seen.doubt = "it is not linked yet, so its figures leave out the functions that it calls";
  if (!placed.device) return seen;

  const Architecture& architecture = seen.architecture.emplace(placed.device->architecture);
  // A kernel that launches at all does so with one warp.
  const Block tried =
      threads ? seen.block : seen.shared.resized(seen.block, architecture.warp_size);
  const LaunchReport report = examine(*placed.device, kernel, tried, /*advise=*/false);
  if (!report.refusals.empty()) seen.refusal = report.refusals[0].message;
  if (threads) seen.entry.blocks_per_sm = report.occupancy.active_blocks_per_sm;
  return seen;
}

std::optional<int> edited_threads(const LockEntry& entry, const LaunchHints& hints) {
  if (!entry.config.empty()) return std::nullopt;
  const auto by_rule =
      threads_of({.symbol = entry.name(), .max_threads = entry.max_threads}, hints);
  return by_rule && by_rule->threads == entry.threads ? std::nullopt : entry.threads;
}

}  // namespace tune
