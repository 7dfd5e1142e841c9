#include "common.hpp"

#include <libtune/spec/read_kernel.hpp>

namespace tune::cli {
namespace {

Exit run_templates(const Arguments& arguments, Output& out) {
  if (!arguments.operands.empty()) out << template_text(arguments.operands[0]);
  for (const std::string& name :
       arguments.operands.empty() ? template_names() : std::vector<std::string>()) {
    const Kernel kernel = read_kernel(name);
    out << name << "\n  " << to_string(kernel.space.problem) << "\n  " << kernel.quality << '\n';
  }
  return Exit::answer;
}

}  // namespace

Command templates_command() {
  return {"templates", "[NAME]", 0, 1, "List the built-in specs, or show one.", {}, run_templates};
}

}  // namespace tune::cli
