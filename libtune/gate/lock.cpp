#include <libtune/gate/lock.hpp>

namespace tune {

std::string LockEntry::name() const {
  const std::size_t mark = kernel.rfind(" #");
  const bool is_numbered = mark != std::string::npos &&
                           kernel.find_first_not_of("0123456789", mark + 2) == std::string::npos;
  // Format 1 kept the symbols of some static kernels as they were.
  return CompiledKernel{.symbol = is_numbered ? kernel.substr(0, mark) : kernel}.name();
}

std::string LockEntry::subject() const {
  return kernel + " on " + device + (config.empty() ? "" : " with " + to_string(config));
}

}  // namespace tune
