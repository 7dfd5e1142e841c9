#include "common.hpp"
#include "terminal.hpp"

#include <libtune/measure/validate.hpp>
#include <libtune/report/print_validation.hpp>

namespace tune::cli {
namespace {

const std::vector validate_formats{Format::table, Format::json, Format::csv, Format::html};

Exit run_validate(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, validate_formats);
  const Device device = device_of(arguments);
  const NamedValues facts = device_facts(device);
  Kernel kernel = load_kernel(kernel_request(arguments, arguments.operands[0]), facts, notice);
  if (arguments.has("no-work")) kernel.work = {};
  print(out,
        validate(load_measured(kernel, facts, arguments.required("measured"), notice), device,
                 {.run = run_of(arguments)}),
        format);
  return Exit::answer;
}

}  // namespace

Command validate_command() {
  return {"validate",
          "SPEC --device DEVICE --measured FILE",
          1,
          1,
          "Measure how good the ranking is against recorded timings.",
          concatenated({{{"measured", "FILE", "CSV, T4 or a Kernel Tuner cache, gzipped or not"}},
                        device_options(),
                        {set_option(),
                         {"no-work", "", "score from the launch alone, without [work]"},
                         format_option(validate_formats)},
                        run_options()}),
          run_validate};
}

}  // namespace tune::cli
