#include "common.hpp"
#include "terminal.hpp"

#include <libtune/base/text.hpp>
#include <libtune/gate/gates.hpp>
#include <libtune/report/print_gate.hpp>

namespace tune::cli {
namespace {

const std::vector gate_formats{Format::table, Format::json, Format::markdown, Format::junit};
const Option lock_option{"lock", "FILE", "the lock file (default: tune.lock)"};

std::string lock_path(const Arguments& arguments) {
  return arguments.text("lock").value_or("tune.lock");
}

Exit run_lock(const Arguments& arguments, Output& /*out*/) {
  const LockChanges changes{.added_files = arguments.operands,
                            .removed_files = arguments.all("remove"),
                            .devices = device_names(arguments),
                            .settings = arguments.all("set"),
                            .top = arguments.integer("top", 1),
                            .compile = arguments.integer("compile", 0),
                            .hints = hints_of(arguments),
                            .rules = {.no_spills = arguments.has("no-spills"),
                                      .min_blocks = arguments.integer("min-blocks", 1)}};
  const Lock lock = lock_job(lock_path(arguments), changes, {.notify = notice});
  notice("locked " + counted(static_cast<double>(lock.entries.size()), "launch configuration") +
         " in " + printable(lock_path(arguments)));
  return Exit::answer;
}

Exit run_gate(const Arguments& arguments, Output& out, const std::function<GateReport()>& gate) {
  const Format format = format_of(arguments, gate_formats);
  const GateReport report = gate();
  print(out, report, format);
  return report.passed() ? Exit::answer : Exit::negative;
}

Exit run_check(const Arguments& arguments, Output& out) {
  return run_gate(arguments, out, [&] {
    return check_job(lock_path(arguments), arguments.operands, {.notify = notice});
  });
}

Exit run_compare(const Arguments& arguments, Output& out) {
  const CompareOptions options{arguments.number("threshold", 0, 1e6).value_or(5) / 100,
                               arguments.has("strict")};
  return run_gate(arguments, out, [&] {
    return compare_job(arguments.operands[0], arguments.operands[1],
                       split(arguments.text("key").value_or(""), ","), options, notice);
  });
}

}  // namespace

Command lock_command() {
  return {"lock",
          "[SPEC|FILE...] [--device DEVICE...]",
          0,
          SIZE_MAX,
          "Record the picks of specs, or the resources of compiled kernels.",
          concatenated({{lock_option,
                         devices_option(),
                         set_option(),
                         {"top", "K", "picks of each spec to lock (default: 1)"},
                         {"compile", "N",
                          "choose them with up to N compiles, and lock their true resources"},
                         {"remove", "FILE", "take a file out of the lock; may be repeated",
                          Option::Times::repeated},
                         {"no-spills", "", "fail any kernel that spills, locked or new"},
                         {"min-blocks", "N",
                          "fail any kernel with fewer resident blocks per SM, locked or new"}},
                        hint_options()}),
          run_lock};
}

Command check_command() {
  return {"check",
          "[SPEC|FILE...]",
          0,
          SIZE_MAX,
          "Fail if a locked kernel has gone over a cliff.",
          {lock_option, format_option(gate_formats)},
          run_check};
}

Command compare_command() {
  return {
      "compare",
      "OLD NEW",
      2,
      2,
      "Fail if timings have slowed by more than a threshold and the noise.",
      {{"threshold", "PERCENT", "the slowdown to allow (default: 5)"},
       {"key", "NAME,...", "the columns that identify an entry (default: all but the results)"},
       {"strict", "",
        "also fail what is inconclusive: a slowdown within the noise, or an entry that has gone"},
       format_option(gate_formats)},
      run_compare};
}

}  // namespace tune::cli
