#include "common.hpp"

#include <libtune/report/print_inspection.hpp>

#include <algorithm>

namespace tune::cli {
namespace {

const std::vector inspect_formats{Format::table, Format::json, Format::csv};

Exit run_inspect(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, inspect_formats);
  InspectOptions options{.hints = hints_of(arguments)};
  if (arguments.has("device")) options.device = device_of(arguments);
  const std::vector<Inspection> found = inspect(arguments.operands, options);
  print(out, found, format);
  return std::ranges::any_of(found, &Inspection::cannot_launch) ? Exit::negative : Exit::answer;
}

}  // namespace

Command inspect_command() {
  return {"inspect",
          "FILE...",
          1,
          SIZE_MAX,
          "List the kernels of build logs, binaries, build folders and Triton caches.",
          concatenated({hint_options(), device_options(), {format_option(inspect_formats)}}),
          run_inspect};
}

}  // namespace tune::cli
