#include <libtune/spec/kernel.hpp>

namespace tune {

Kernel restricted_to(Kernel kernel, const NamedValues& values) {
  kernel.space.only = {};
  for (const auto& [name, value] : values) {
    kernel.space.only.names.push_back(name);
    kernel.space.only.columns.push_back({value});
  }
  return kernel;
}

}  // namespace tune
