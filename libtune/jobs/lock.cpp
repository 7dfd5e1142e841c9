#include <libtune/jobs/gates.hpp>

#include <libtune/compile/inspect.hpp>
#include <libtune/core/file.hpp>
#include <libtune/core/text.hpp>
#include <libtune/device/catalogue.hpp>
#include <libtune/io/lock_file.hpp>
#include <libtune/jobs/rank.hpp>
#include <libtune/rank/explain.hpp>

#include <algorithm>
#include <filesystem>
#include <map>

namespace tune {
namespace {

namespace fs = std::filesystem;

bool is_spec(const std::string& name) {
  return name.ends_with(".toml") || name.ends_with(".json") ||
         (!fs::exists(name) && std::ranges::count(template_names(), name) > 0);
}

// Between the working directory and the lock's folder. Names of templates and products stay.
LockInputs moved(LockInputs inputs, const fs::path& from, const fs::path& to) {
  for (auto* names : {&inputs.files, &inputs.devices}) {
    for (std::string& name : *names) {
      const bool is_path =
          names == &inputs.files
              ? fs::exists(from / name) || std::ranges::count(template_names(), name) == 0
              : name.ends_with(".toml");
      if (is_path && fs::path(name).is_relative()) name = fs::proximate(from / name, to);
    }
  }
  return inputs;
}

fs::path folder_of(const std::string& path) { return fs::absolute(path).parent_path(); }

std::string refusal_of(const LaunchReport& report) {
  return report.refusals.empty() ? "" : report.refusals[0].message;
}

// Looks at specs and compiled kernels as they are now. With locked entries, it looks at their
// configurations and block sizes, and not at whatever would be chosen today.
class Observer {
 public:
  Observer(const LockInputs& inputs, const std::vector<LockEntry>& locked, CompileOptions compile)
      : inputs_(inputs), checking_(!locked.empty()), compile_(std::move(compile)) {
    compile_.budget = static_cast<std::size_t>(inputs.compile);
    for (const LockEntry& entry : locked) locked_[{entry.kernel, entry.device}].push_back(entry);
  }

  std::vector<Observation> all() {
    std::vector<std::string> compiled;
    std::ranges::copy_if(inputs_.files, std::back_inserter(compiled), std::not_fn(is_spec));
    if (inputs_.devices.empty() && compiled.size() < inputs_.files.size())
      throw Error("locking a spec needs --device");
    if (inputs_.devices.empty()) add_compiled(compiled, std::nullopt);
    for (const std::string& name : inputs_.devices) {
      const Device device = find_device(name);
      if (!compiled.empty()) add_compiled(compiled, device);
      for (const std::string& file : inputs_.files) {
        if (is_spec(file))
          add_spec(load_kernel({file, inputs_.settings}, device_facts(device), compile_.notify),
                   device);
      }
    }
    return std::move(found_);
  }

 private:
  // Kernels of one name, as Triton makes for each configuration, are numbered in a fixed order.
  std::string unique_name(const std::string& name, const std::string& device) {
    const int seen = ++seen_[name + " on " + device];
    return seen == 1 ? name : name + " #" + std::to_string(seen);
  }

  void add_compiled(const std::vector<std::string>& files, const std::optional<Device>& device) {
    std::vector<Inspection> kernels =
        inspect(files, {device, inputs_.threads, inputs_.dynamic_shared_bytes});
    std::ranges::stable_sort(kernels, {}, [](const Inspection& i) {
      return std::tuple(i.kernel.required_threads, i.kernel.dynamic_shared_bytes,
                        i.kernel.registers);
    });
    for (auto& [file, kernel, threads_source, report] : kernels) {
      const Device own =
          device.value_or(Device{.architecture = find_architecture(kernel.architecture)});
      const std::string target = device ? device->id : own.architecture.name;
      LockEntry entry{unique_name(kernel.name(), target), target};
      for (const LockEntry& was : locked_[{entry.kernel, target}]) {
        if (threads_source == "best")
          report = examine(own, {{was.threads, 1, 1}, kernel.block(was.threads)});
      }
      entry.threads = report.launch.resources.threads;
      entry.registers = kernel.registers;
      entry.shared_bytes =
          std::int64_t{kernel.static_shared_bytes} + kernel.dynamic_shared_bytes.value_or(0);
      entry.blocks_per_sm = report.occupancy.active_blocks_per_sm;
      entry.spill_bytes = kernel.spill_store_bytes;
      entry.stack_bytes = kernel.stack_bytes;
      entry.wgmma_serialised = kernel.wgmma_serialised;
      found_.push_back({entry, own.architecture, report.launch.resources, refusal_of(report)});
    }
  }

  void add_spec(const Kernel& kernel, const Device& device) {
    const std::string name = unique_name(kernel.name, device.id);
    const Ranking ranking =
        rank_job(kernel, device, {.top = static_cast<std::size_t>(std::max(inputs_.top, 1))},
                 inputs_.compile > 0 ? std::optional(compile_) : std::nullopt);
    std::vector<NamedValues> configs;
    for (const LockEntry& was : locked_[{name, device.id}]) {
      const auto is_parameter = [&](const NamedValue& entry) {
        return std::ranges::count(ranking.parameters, entry.name) > 0;
      };
      if (std::ranges::all_of(was.config, is_parameter)) configs.push_back(was.config);
    }
    for (std::size_t i = 0;
         i < ranking.results.size() && configs.size() == i && (!checking_ || i == 0); ++i) {
      configs.push_back(ranking.results[i].config.named_values());
    }
    if (!checking_ && configs.empty())
      throw Error({kernel.file}, "nothing can launch on " + device.id);
    for (const NamedValues& config : configs) {
      Observation& observation = found_.emplace_back(observed(kernel, device, config));
      observation.entry.kernel = name;
      if (!ranking.results.empty() && ranking.results[0].config.named_values() != config)
        observation.alternative = to_string(ranking.results[0].config);
    }
  }

  Observation observed(Kernel kernel, const Device& device, const NamedValues& config) const {
    Observation result{{.device = device.id, .config = config}, device.architecture};
    Explanation now = explain_alone(kernel, device, config);
    if (now.broken.empty() && inputs_.compile > 0) {
      const CompileResult built = compile_config(kernel, device, now.candidate.config, compile_);
      if (!built.kernel) return result.refusal = built.failure, result;
      result.entry.spill_bytes = built.kernel->spill_store_bytes;
      result.entry.wgmma_serialised = built.kernel->wgmma_serialised;
      const Block block = built.kernel->block(0);
      kernel.resources.registers = {std::to_string(block.registers)};
      kernel.resources.static_shared_bytes = {std::to_string(block.static_shared_bytes)};
      kernel.resources.barriers = {std::to_string(block.barriers)};
      if (block.max_threads > 0) kernel.resources.max_threads = {std::to_string(block.max_threads)};
      now = explain_alone(kernel, device, config);
    }
    if (!now.launch)
      return result.refusal = "it breaks " + quote(now.broken.at(0).constraint.text), result;
    const Estimate& estimate = now.candidate;
    result.block = estimate.resources;
    result.refusal = refusal_of(*now.launch);
    result.entry.threads = estimate.resources.threads;
    result.entry.registers = estimate.registers();
    result.entry.shared_bytes = estimate.shared_bytes();
    result.entry.blocks_per_sm = now.launch->occupancy.active_blocks_per_sm;
    result.entry.waves = static_cast<std::int64_t>(estimate.waves.whole_waves);
    if (inputs_.compile == 0 && estimate.score_is_time)
      result.entry.spill_bytes = std::int64_t{4} * estimate.spilled_registers;
    return result;
  }

  const LockInputs& inputs_;
  bool checking_;
  std::map<std::pair<std::string, std::string>, std::vector<LockEntry>> locked_;
  CompileOptions compile_;
  std::map<std::string, int> seen_;
  std::vector<Observation> found_;
};

}  // namespace

Lock lock_job(const std::string& path, LockInputs inputs, const CompileOptions& compile) {
  Lock lock;
  try {
    if (fs::exists(path) && fs::file_size(path) > 0) lock = read_lock(path);
  } catch (const Error& error) {
    throw Error(error.what() + std::string("; the file is left as it is"));
  }
  if (inputs.files.empty()) inputs = moved(lock.inputs, folder_of(path), fs::current_path());
  if (inputs.files.empty()) throw Error("name the specs or compiled kernels to lock");
  lock.entries.clear();
  for (const Observation& observation : Observer(inputs, {}, compile).all())
    lock.entries.push_back(observation.entry);
  lock.inputs = moved(inputs, fs::current_path(), folder_of(path));
  replace_file(path, to_toml(lock));
  return lock;
}

GateReport check_job(const std::string& path, const std::vector<std::string>& files,
                     const CompileOptions& compile) {
  const Lock lock = read_lock(path);
  LockInputs inputs = moved(lock.inputs, folder_of(path), fs::current_path());
  // What has been deleted has gone, which is a finding; what the user names has to be there.
  std::erase_if(inputs.files, [](const std::string& file) {
    return !fs::exists(file) && std::ranges::count(template_names(), file) == 0;
  });
  if (!files.empty()) inputs.files = files;
  return check(lock, Observer(inputs, lock.entries, compile).all());
}

}  // namespace tune
