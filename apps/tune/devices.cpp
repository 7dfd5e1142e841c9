#include "common.hpp"

#include <libtune/device/catalogue.hpp>
#include <libtune/device/detect.hpp>
#include <libtune/device/device_file.hpp>
#include <libtune/report/print_devices.hpp>

namespace tune::cli {
namespace {

const std::vector devices_formats{Format::table, Format::json, Format::csv};

Exit run_devices(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, devices_formats);
  std::vector<Device> named;
  named.reserve(arguments.operands.size());
  for (const std::string& name : arguments.operands) named.push_back(load_device({name}));
  if (arguments.has("detect")) named = detect_devices();
  if (arguments.has("architectures")) {
    print(out, architectures(), format);
  } else if (arguments.operands.size() == 1 && format == Format::table) {
    out << to_toml(named[0]);
  } else {
    print(out, named.empty() ? products() : named, format);
  }
  return Exit::answer;
}

}  // namespace

Command devices_command() {
  return {"devices",
          "[DEVICE...]",
          0,
          SIZE_MAX,
          "List the catalogue, or show one device as a device file.",
          {{"architectures", "", "list the capabilities and their limits instead"},
           {"detect", "", "list the installed NVIDIA GPUs instead"},
           format_option(devices_formats)},
          run_devices};
}

}  // namespace tune::cli
