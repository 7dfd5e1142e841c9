#include "common.hpp"

#include "terminal.hpp"

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/device/schema.hpp>

#include <libtune/rank/rank.hpp>
#include <libtune/study/store.hpp>

#include <array>

namespace tune::cli {
namespace {

std::vector<std::string> format_names(const std::vector<Format>& formats) {
  constexpr std::array all{"table",  "json",     "csv",   "html", "jsonl",
                           "header", "markdown", "junit", "t4"};
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format format : formats) names.emplace_back(all.at(static_cast<std::size_t>(format)));
  return names;
}

}  // namespace

Options concatenated(std::initializer_list<Options> parts) {
  Options all;
  for (const Options& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Options device_options() {
  return {{"device", "DEVICE",
           "an id or name from 'tune devices', a capability such as sm_86, a device file, or auto"},
          {"sm-count", "N", "the number of SMs, in place of the device's"},
          {"gpc-layout", "N,N,...", "the SMs of each GPC, for clusters"}};
}

Device device_of(const Arguments& arguments) {
  return load_device({.name = arguments.required("device"),
                      .sm_count = arguments.integer("sm-count", 1, most_sms),
                      .gpc_layout = arguments.text("gpc-layout")});
}

Option devices_option() {
  return {"device", "DEVICE...", "one or more devices", Option::Times::several};
}

std::vector<std::string> device_names(const Arguments& arguments) {
  return split(join(arguments.all("device")), ",");
}

std::vector<Device> devices_of(const Arguments& arguments) {
  std::vector<Device> devices;
  for (const std::string& name : device_names(arguments)) devices.push_back(load_device({name}));
  if (devices.empty()) throw Error("--device is required");
  return devices;
}

Option set_option() {
  return {"set", "NAME=VALUE", "override a problem value, or a parameter's list; may be repeated",
          Option::Times::repeated};
}

Options kernel_options() {
  return {set_option(), {"only", "FILE.csv", "consider only these configurations"}};
}

KernelRequest kernel_request(const Arguments& arguments, const std::string& spec) {
  return {.spec = spec, .settings = arguments.all("set"), .only = arguments.text("only")};
}

Option store_option() {
  return {"store", "FILE", "the SQLite store (default: ~/.local/share/libtune/store.sqlite)"};
}

std::string store_path(const Arguments& arguments) {
  return arguments.has("store") ? arguments.required("store") : default_store_path();
}

Options run_options() {
  return {{"threads", "N", "threads to use (default: all cores); the answer is the same"},
          {"time-limit", "SECONDS",
           "stop early if the search is going to take longer (default: 3600)"}};
}

RunOptions run_of(const Arguments& arguments) {
  RunOptions options{.threads = arguments.integer("threads", 0, limits::threads).value_or(0),
                     .on_progress = show_progress};
  options.time_limit_s = arguments.number("time-limit", 0.001, 1e12).value_or(options.time_limit_s);
  return options;
}

Option format_option(const std::vector<Format>& formats) {
  const std::vector<std::string> names = format_names(formats);
  return {"format", "FORMAT", join(names) + " (default: " + names[0] + ")"};
}

Format format_of(const Arguments& arguments, const std::vector<Format>& formats) {
  const std::vector<std::string> names = format_names(formats);
  const std::string name = arguments.text("format").value_or(names[0]);
  if (name == "text") return Format::table;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (same_ignoring_case(name, names[i])) return formats[i];
  }
  throw Error("--format must be one of " + join(names) + ", not " + quote(name));
}

Options compile_options() {
  return {{"compile", "N",
           "compile at most N leaders with NVRTC, for their true resources (default: 0; 30 for a "
           ".cu file)"},
          {"compile-timeout", "SECONDS", "give up on one compile after this long (default: 120)"}};
}

std::optional<CompileOptions> compile_options_of(const Arguments& arguments, const Kernel& kernel) {
  CompileOptions options{.threads = run_of(arguments).threads, .notify = notice};
  if (const auto budget = arguments.integer("compile", 0)) {
    options.budget = static_cast<std::size_t>(*budget);
  } else if (kernel.file != kernel.source.file) {
    options.budget = 0;
  } else if (!can_compile()) {
    notice("NVRTC was not found, so nothing is compiled; --compile says what to install");
    options.budget = 0;
  }
  options.timeout_s = arguments.number("compile-timeout", 0.001, 1e9).value_or(options.timeout_s);
  options.on_progress = [most = options.budget](std::size_t done) {
    show_status("compiling: " + std::to_string(done) + " of at most " + std::to_string(most));
  };
  return options.budget > 0 ? std::optional(options) : std::nullopt;
}

Options hint_options() {
  return {{"block", "[KERNEL=]N",
           "threads in a block, for compiled kernels that do not fix it: all, or those that match "
           "a pattern; may be repeated",
           Option::Times::repeated},
          {"shared", "[KERNEL=]BYTES", "dynamic shared memory, likewise", Option::Times::repeated}};
}

LaunchHints hints_of(const Arguments& arguments) {
  return {arguments.all("block"), arguments.all("shared")};
}

Options result_options() {
  return {
      {"top", "K|all", "how many results to give (default: 10)"},
      {"expand", "", "list each variant as a result of its own"},
      {"spread", "",
       "give the picks most likely to hold the best, not near-copies of one (the default without "
       "[work])"},
      {"no-spread", "", "give the strict order (the default with [work], --expand or --top all)"}};
}

RankOptions rank_options_of(const Arguments& arguments, const Kernel& kernel) {
  if (arguments.has("spread") && arguments.has("no-spread"))
    throw Error("give only one of --spread and --no-spread");
  RankOptions options{
      .top = arguments.text("top") == "all"
                 ? all_results
                 : static_cast<std::size_t>(arguments.integer("top", 1).value_or(10)),
      .expand = arguments.has("expand"),
      .run = run_of(arguments)};
  options.spread = arguments.has("spread") ||
                   (!arguments.has("no-spread") && spreads_by_default(kernel, options));
  return options;
}

}  // namespace tune::cli
