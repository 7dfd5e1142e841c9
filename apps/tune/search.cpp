#include <apps/service/service.hpp>
#include <libtune/core/limits.hpp>
#include <libtune/core/text.hpp>
#include <libtune/io/print_search.hpp>

#include "common.hpp"
#include "terminal.hpp"

#include <fmt/format.h>

namespace tune::cli {
namespace {

const std::vector search_formats{Format::table, Format::json, Format::csv, Format::t4};
const Option store_option{"store", "FILE",
                          "the SQLite store (default: ~/.local/share/libtune/store.sqlite)"};

std::string store_path(const Arguments& arguments) {
  return arguments.has("store") ? arguments.required("store") : default_store_path();
}

void check_search_options(const Arguments& arguments) {
  if (arguments.has("run") == arguments.has("replay"))
    throw Error("give either --run COMMAND or --replay FILE");
  if (arguments.has("replay") && (arguments.has("server") || arguments.has("resume")))
    throw Error("a replay stores nothing, so it takes neither --server nor --resume");
  if (arguments.has("server") && arguments.has("store"))
    throw Error("with --server, it is the server that has the store");
}

Exit run_search(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, search_formats);
  check_search_options(arguments);
  const Device device = device_of(arguments);
  Kernel kernel =
      load_kernel(kernel_request(arguments, arguments.operands[0]), device_facts(device), notice);
  service::RemoteStudy study{
      .budget =
          static_cast<std::size_t>(arguments.integer("budget", 1, limits::trials).value_or(20)),
      .label = arguments.text("study").value_or(arguments.text("run").value_or("")),
      .join = arguments.has("resume")   ? Studies::Join::latest
              : arguments.has("server") ? Studies::Join::active
                                        : Studies::Join::never,
      .search = {.seed = static_cast<std::uint64_t>(arguments.integer("seed", 0).value_or(0)),
                 .run = run_of(arguments)}};
  auto& runs = study.search.warm_start;
  for (const std::string& source : arguments.all("warm-start")) {
    study.warm_start_from_store = study.warm_start_from_store || source == "store";
    if (source != "store")
      std::ranges::move(recorded_runs(source, kernel, device, notice), std::back_inserter(runs));
  }
  const bool replay = arguments.has("replay");
  const Measure measure =
      replay ? replay_measure(arguments.required("replay"), kernel, device, notice)
             : command_measure(split_command(arguments.required("run")), kernel, device,
                               arguments.number("timeout", 1e-3, 1e7).value_or(600));

  const bool remote = arguments.has("server");
  Store store(replay || remote ? "" : store_path(arguments));
  Studies studies(store, {});
  StudyLink link;
  if (remote) {
    link = service::link_to(arguments.required("server"), kernel, device, study, notice);
  } else {
    if (study.warm_start_from_store) {
      Store earlier(store_path(arguments));
      const std::size_t before = runs.size();
      std::ranges::move(stored_runs(earlier, kernel.name), std::back_inserter(runs));
      if (runs.size() == before)
        notice("the store has no measurements of this kernel to start from");
    }
    const std::string identity = study_identity(kernel, device, study.label);
    if (arguments.has("resume") && !store.latest(identity))
      notice("there is no such search to resume, so this one is new");
    link = link_to(studies, store,
                   studies.open(Search(kernel, device, study.search), study.budget, identity,
                                definition_of(kernel, device), study.join));
  }

  double best_ms = HUGE_VAL;
  const SearchReport so_far = link.report();
  if (const Trial* best = so_far.best()) best_ms = best->time_ms.value_or(HUGE_VAL);
  SearchReport report = work_on(link, measure, replay ? SIZE_MAX : 5, [&](const Trial& trial) {
    best_ms = std::min(best_ms, trial.time_ms.value_or(HUGE_VAL));
    if (replay) return;
    notice(printable(to_string(trial.config)) +
           (trial.time_ms ? fmt::format(": {} ms (best so far {} ms)", *trial.time_ms, best_ms)
                          : ": failed: " + trial.failure));
  });
  if (replay) report.study = 0;
  print(out, report, format);
  return report.best() != nullptr ? Exit::answer : Exit::negative;
}

Exit run_serve(const Arguments& arguments, Output& /*out*/) {
  std::vector<std::string> hosts = arguments.all("allow-host");
  for (std::string& host : hosts) host = lower_case(host);
  service::run_service({arguments.text("address").value_or("127.0.0.1"),
                        arguments.integer("port", 0, 65535).value_or(8750), store_path(arguments),
                        hosts, arguments.number("time-limit", 1e-3, 1e7).value_or(30)},
                       notice);
  return Exit::answer;
}

}  // namespace

Command search_command() {
  return {
      "search",
      "SPEC --device DEVICE --run 'COMMAND {name}'",
      1,
      1,
      "Find the fastest configuration in few measurements.",
      concatenated({{{"run", "COMMAND", "the benchmark; its last line is the time in milliseconds"},
                     {"replay", "FILE", "take the times from a recorded run, and store nothing"},
                     {"budget", "N", "the measurements to make (default: 20)"},
                     {"timeout", "SECONDS", "for one run of the command (default: 600)"},
                     {"seed", "S", "default: 0"},
                     {"warm-start", "FILE|store",
                      "timings from other devices or problems, as a guide", Option::Times::several},
                     store_option,
                     {"resume", "", "continue the latest such search"},
                     {"server", "URL", "work on a search that 'tune serve' shares out"},
                     {"study", "NAME", "tells searches apart, in place of the command's text"}},
                    device_options(),
                    kernel_options(),
                    {format_option(search_formats)},
                    run_options()}),
      run_search};
}

Command serve_command() {
  return {"serve",
          "",
          0,
          0,
          "Answer over HTTP, and share searches out among workers.",
          {{"port", "N", "default: 8750; 0 takes a free one"},
           {"address", "IP", "default: 127.0.0.1"},
           {"allow-host", "NAME", "a further name by which clients may call this server",
            Option::Times::repeated},
           {"time-limit", "SECONDS", "for one request (default: 30)"},
           store_option},
          run_serve};
}

}  // namespace tune::cli
