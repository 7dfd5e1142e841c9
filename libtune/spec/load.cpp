#include <libtune/spec/load.hpp>

#include <libtune/base/text.hpp>
#include <libtune/device/catalogue.hpp>
#include <libtune/space/space.hpp>
#include <libtune/spec/rows.hpp>

#include <algorithm>
#include <filesystem>

namespace tune {

namespace {

std::vector<Expression> dimensions_in(const std::string& text, const char* option) {
  std::vector<Expression> dimensions{{.key = option}};
  int depth = 0;
  for (const char c : text) {
    depth +=
        (c == '(' || c == '[' || c == '{' ? 1 : 0) - (c == ')' || c == ']' || c == '}' ? 1 : 0);
    c == ',' && depth == 0 ? dimensions.push_back({.key = option})
                           : dimensions.back().text.push_back(c);
  }
  return dimensions;
}

void add(Kernel& kernel, const SpecAdditions& additions) {
  for (const std::string& definition : additions.parameters) {
    const std::size_t equals = definition.find('=');
    const Parameter parameter =
        parse_parameter(definition.substr(0, equals),
                        equals == std::string::npos ? "1" : definition.substr(equals + 1));
    std::erase_if(kernel.space.parameters,
                  [&](const Parameter& old) { return old.name == parameter.name; });
    kernel.space.parameters.push_back(parameter);
  }
  for (const std::string& text : additions.constraints)
    kernel.space.constraints.push_back({.text = text, .key = "--where"});
  if (additions.block) kernel.launch.block = dimensions_in(*additions.block, "--block");
  if (additions.grid) kernel.launch.grid = dimensions_in(*additions.grid, "--grid");
  if (additions.dynamic_shared_bytes)
    kernel.resources.dynamic_shared_bytes = {.text = *additions.dynamic_shared_bytes,
                                             .key = "--shared"};
  SourceDescription& source = kernel.source;
  source.kernel = additions.kernel.value_or(source.kernel);
  source.include.insert(source.include.end(), additions.include.begin(), additions.include.end());
  source.options.insert(source.options.end(), additions.options.begin(), additions.options.end());
}

Kernel kernel_for(const KernelRequest& request) {
  const std::filesystem::path path = request.spec;
  const bool is_source = path.extension() == ".cu" || path.extension() == ".cuh";
  if (is_source && !is_regular_file(path)) throw Error({request.spec}, "there is no such file");
  if (is_source && (!request.additions.block || !request.additions.grid)) {
    throw Error({request.spec},
                "a CUDA file is not a spec; 'tune rank' takes one with --block, --grid and -D for "
                "each parameter");
  }
  Kernel kernel = is_source ? Kernel{.name = path.stem(), .file = path, .source = {.file = path}}
                            : read_kernel(request.spec, request.sections);
  add(kernel, request.additions);
  return kernel;
}

}  // namespace

Device load_device(const DeviceRequest& request) {
  Device device = find_device(request.name);
  if (request.sm_count) device = with_sm_count(std::move(device), *request.sm_count);
  if (!request.gpc_layout) return device;
  std::vector<int> sms;
  for (const std::string& part : split(*request.gpc_layout, ",;")) {
    const Value size = parse_value(part);
    const auto* whole = std::get_if<std::int64_t>(&size);
    sms.push_back(
        whole != nullptr ? static_cast<int>(std::clamp<std::int64_t>(*whole, 0, INT32_MAX)) : 0);
  }
  return with_gpc_layout(std::move(device), std::move(sms));
}

NamedValues parse_config(const std::vector<std::string>& assignments) {
  NamedValues config;
  for (const std::string& assignment : split(join(assignments), ", ")) {
    const std::vector<std::string> sides = split(assignment, "=");
    if (sides.size() != 2) throw Error("expected name=value, not " + quote(assignment));
    if (find_value(config, sides[0]) != nullptr) throw Error(quote(sides[0]) + " is given twice");
    config.push_back({sides[0], parse_value(sides[1])});
  }
  return config;
}

Axes axes_of(SpaceDescription space, const NamedValues& facts) {
  space.constraints.clear();
  return Space(space, facts).axes();
}

Axes problem_axes(const NamedValues& problem) {
  Axes axes;
  for (const auto& [name, value] : problem) axes.push_back({name, {value}});
  return axes;
}

void notify_of_missing_columns(const std::string& file, const Axes& parameters,
                               const std::vector<std::string>& columns, const Notify& notify) {
  std::vector<std::string> missing;
  for (const Axis& axis : parameters) {
    if (axis.values.size() > 1 && std::ranges::count(columns, axis.name) == 0)
      missing.push_back(axis.name);
  }
  if (missing.empty()) return;
  notify(printable(file) + " has no column for " + join(missing) +
         "; each row is tried with every listed value");
}

Kernel load_kernel(const KernelRequest& request, const NamedValues& facts, const Notify& notify) {
  Kernel kernel = kernel_for(request);
  for (const std::string& setting : request.settings) set_value(kernel.space, setting);
  if (!request.only) return kernel;

  const Axes axes = axes_of(kernel.space, facts);
  set_rows(kernel.space, read_rows(*request.only, axes));
  notify_of_missing_columns(*request.only, axes, kernel.space.only.names, notify);
  return kernel;
}

}  // namespace tune
