#include "common.hpp"
#include "terminal.hpp"

#include <libtune/base/text.hpp>
#include <libtune/os/file.hpp>
#include <libtune/spec/starter.hpp>

#include <filesystem>

namespace tune::cli {
namespace {

Exit run_init(const Arguments& arguments, Output& out) {
  if (arguments.operands.empty()) {
    out << starter_spec();
    return Exit::answer;
  }
  const std::string& path = arguments.operands[0];
  if (std::filesystem::exists(path)) throw Error({path}, "the file exists, and is left as it is");
  replace_file(path, starter_spec());
  notice("wrote " + quote(path) + "; rank it with: tune rank " + printable(path) +
         " --device h100-sxm");
  return Exit::answer;
}

}  // namespace

Command init_command() {
  return {"init",
          "[FILE]",
          0,
          1,
          "Write a commented starter spec, to a new file or to standard output.",
          {},
          run_init};
}

}  // namespace tune::cli
