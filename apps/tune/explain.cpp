#include "common.hpp"
#include "terminal.hpp"

#include <libtune/report/print_explanation.hpp>

namespace tune::cli {
namespace {

const std::vector explain_formats{Format::table, Format::json};

Exit run_explain(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, explain_formats);
  std::vector<std::string> assignments = arguments.all("config");
  assignments.insert(assignments.end(), arguments.operands.begin() + 1, arguments.operands.end());
  const Device device = device_of(arguments);
  const Kernel kernel =
      load_kernel(kernel_request(arguments, arguments.operands[0]), device_facts(device), notice);
  const Explanation explanation =
      explain(kernel, device, parse_config(assignments), run_of(arguments));
  print(out, explanation, format);
  return explanation.candidate.rank > 0 ? Exit::answer : Exit::negative;
}

}  // namespace

Command explain_command() {
  return {"explain",
          "SPEC --device DEVICE --config NAME=VALUE...",
          1,
          SIZE_MAX,
          "Say why a configuration stands where it does.",
          concatenated({{{"config", "NAME=VALUE,...",
                          "the configuration; parameters left out take their best values",
                          Option::Times::repeated}},
                        device_options(),
                        {set_option(), format_option(explain_formats)},
                        run_options()}),
          run_explain};
}

}  // namespace tune::cli
