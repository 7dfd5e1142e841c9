#include <apps/service/service.hpp>
#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/os/interrupt.hpp>
#include <libtune/report/print_search.hpp>

#include "common.hpp"
#include "terminal.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

namespace tune::cli {
namespace {

const std::vector search_formats{Format::table, Format::json, Format::csv, Format::t4};
void check_search_options(const Arguments& arguments) {
  if (arguments.has("run") == arguments.has("replay"))
    throw Error("give either --run COMMAND or --replay FILE");
  if (arguments.has("replay") && (arguments.has("server") || arguments.has("resume")))
    throw Error("a replay stores nothing, so it takes neither --server nor --resume");
  if (arguments.has("server") && arguments.has("store"))
    throw Error("with --server, it is the server that has the store");
}

service::RemoteStudy study_of(const Arguments& arguments, const Kernel& kernel,
                              const Device& device) {
  const bool resume = arguments.has("resume");
  service::RemoteStudy study{
      .terms = {.budget = static_cast<std::size_t>(
                    arguments.integer("budget", 1, limits::trials).value_or(20)),
                .join = arguments.has("server") ? Join::active : Join::never,
                .retry_failures = resume && !arguments.has("keep-failures")},
      .context = {.label = arguments.text("study").value_or(arguments.text("run").value_or("")),
                  .source = source_digest(kernel.source)},
      .search = {.seed = static_cast<std::uint64_t>(arguments.integer("seed", 0).value_or(0)),
                 .run = run_of(arguments),
                 .trust_outliers = arguments.has("trust-outliers")},
      .confirm = !arguments.has("no-confirm") && !arguments.has("replay")};
  if (resume) study.terms.join = Join::latest;
  for (const std::string& source : arguments.all("warm-start")) {
    if (source == "store") {
      study.warm_start_from_store = true;
    } else {
      std::ranges::move(recorded_runs(source, kernel, device, notice),
                        std::back_inserter(study.search.warm_start));
    }
  }
  return study;
}

StudyLink open_locally(const Arguments& arguments, const Kernel& kernel, const Device& device,
                       service::RemoteStudy study, Store& store, Studies& studies) {
  namespace fs = std::filesystem;
  if (study.warm_start_from_store) {
    Store earlier(store_path(arguments));
    std::vector<std::vector<Trial>> runs = stored_runs(earlier, kernel.name);
    if (runs.empty()) notice("the store has no measurements of this kernel to start from");
    std::ranges::move(runs, std::back_inserter(study.search.warm_start));
  }
  // The same command in another folder is another benchmark. A project that holds its own store can
  // still be moved.
  if (arguments.has("run") && !arguments.has("study"))
    study.context.folder =
        fs::proximate(fs::current_path(), fs::absolute(store_path(arguments)).parent_path());
  study.terms.identity = study_identity(kernel, device, study.context);
  if (arguments.has("resume")) {
    adopt_older_study(store, kernel, device, study.context);
    if (!store.latest(study.terms.identity))
      notice("there is no such search to resume, so this one is new");
  }
  const StudyKey key = studies.open(Search(kernel, device, study.search),
                                    definition_of(kernel, device), study.terms);
  return link_to(studies, store, key, study.confirm);
}

WorkerOptions worker_options_of(const Arguments& arguments, const SearchReport& so_far) {
  if (arguments.has("replay")) return {.most_failures = std::nullopt};
  const Trial* best = so_far.best();
  auto report_trial = [least_ms = best != nullptr ? best->time_ms.value_or(HUGE_VAL) : HUGE_VAL](
                          const Trial& trial, std::size_t repeat) mutable {
    const std::string config = printable(to_string(trial.config));
    if (!trial.time_ms) return notice(config + ": failed: " + trial.failure);
    if (repeat > 0) return notice(fmt::format("{}: again, {} ms", config, *trial.time_ms));
    least_ms = std::min(least_ms, *trial.time_ms);
    notice(fmt::format("{}: {} ms (least so far {} ms)", config, *trial.time_ms, least_ms));
  };
  return {.most_failures = arguments.integer("max-failures", 1).value_or(5),
          .on_trial = report_trial};
}

Exit run_search(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, search_formats);
  check_search_options(arguments);
  const Device device = device_of(arguments);
  Kernel kernel =
      load_kernel(kernel_request(arguments, arguments.operands[0]), device_facts(device), notice);
  service::RemoteStudy study = study_of(arguments, kernel, device);

  const bool replay = arguments.has("replay");
  const Measure measure =
      replay ? replay_measure(arguments.required("replay"), kernel, device, notice)
             : command_measure(split_command(arguments.required("run")), kernel, device,
                               arguments.number("timeout", 1e-3, 1e7).value_or(600));

  const bool remote = arguments.has("server");
  Store store(replay || remote ? "" : store_path(arguments));
  Studies studies(store, {});
  const StudyLink link =
      remote ? service::link_to(arguments.required("server"), kernel, device, study, notice)
             : open_locally(arguments, kernel, device, std::move(study), store, studies);

  defer_interrupts();
  work_on(link, measure, worker_options_of(arguments, link.report()));
  SearchReport report = link.report();
  if (replay) {
    report.study = 0;
    report.identity.clear();
  }
  if (pending_interrupt() != 0)
    notice(replay ? "interrupted" : "interrupted; --resume goes on from here");
  print(out, report, format);
  return report.best() != nullptr ? Exit::answer : Exit::negative;
}

}  // namespace

Command search_command() {
  return {
      "search",
      "SPEC --device DEVICE --run 'COMMAND {name}'",
      1,
      1,
      "Find the fastest configuration in few measurements.",
      concatenated(
          {{{"run", "COMMAND",
             "the benchmark; its last line is the time, in milliseconds or with a unit"},
            {"replay", "FILE", "take the times from a recorded run, and store nothing"},
            {"budget", "N", "the configurations to measure (default: 20)"},
            {"no-confirm", "", "do not measure the leaders again at the end"},
            {"trust-outliers", "", "let a time win that looks too good to be true"},
            {"max-failures", "N", "failures in a row that put the benchmark in doubt (default: 5)"},
            {"timeout", "SECONDS", "for one run of the command (default: 600)"},
            {"seed", "S", "default: 0"},
            {"warm-start", "FILE|store", "timings from other devices or problems, as a guide",
             Option::Times::several},
            store_option(),
            {"resume", "", "continue the latest such search, and try its failures again"},
            {"keep-failures", "", "with --resume, do not try them again"},
            {"server", "URL", "work on a search that 'tune serve' shares out"},
            {"study", "NAME", "tells searches apart, in place of the command's text and folder"}},
           device_options(),
           kernel_options(),
           {format_option(search_formats)},
           run_options()}),
      run_search};
}

}  // namespace tune::cli
