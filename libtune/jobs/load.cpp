#include <libtune/jobs/load.hpp>

#include <libtune/core/text.hpp>
#include <libtune/device/catalogue.hpp>
#include <libtune/io/rows.hpp>
#include <libtune/space/space.hpp>

#include <algorithm>

namespace tune {

Device load_device(const DeviceRequest& request) {
  Device device = find_device(request.name);
  return request.sm_count ? with_sm_count(std::move(device), *request.sm_count) : device;
}

Axes axes_of(SpaceDescription space, const NamedValues& facts) {
  space.constraints.clear();
  return Space(space, facts).axes();
}

Kernel load_kernel(const KernelRequest& request, const NamedValues& facts, const Notify& notify) {
  Kernel kernel = read_kernel(request.spec, request.sections);
  const std::vector<Parameter> as_written = kernel.space.parameters;
  for (const std::string& setting : request.settings) set_value(kernel.space, setting);
  if (!request.only) return kernel;

  const Axes axes = axes_of(kernel.space, facts);
  kernel.space.only = read_rows(*request.only, axes);
  std::vector<std::string> free;
  for (std::size_t p = 0; p < axes.size(); ++p) {
    if (std::ranges::count(kernel.space.only.names, axes[p].name) == 0) {
      if (axes[p].values.size() > 1) free.push_back(axes[p].name);
    } else if (kernel.space.parameters[p] != as_written[p]) {
      // Rows replace a parameter's list, so its setting has to narrow them as a constraint.
      std::vector<std::string> allowed;
      for (const Value& value : axes[p].values) allowed.push_back(to_literal(value));
      kernel.space.constraints.push_back({.text = axes[p].name + " in [" + join(allowed) + "]"});
    }
  }
  if (!free.empty()) {
    notify(printable(*request.only) + " has no column for " + join(free) +
           "; each row is tried with every listed value");
  }
  return kernel;
}

}  // namespace tune
