#pragma once

#include <fmt/format.h>

#include <string>

namespace tune::test {

/// What `ptxas -v` prints for a kernel.
struct LoggedKernel {
  std::string symbol = "_Z4fillPf";
  int registers = 32;
  int spill_bytes = 0;
  int stack_bytes = 0;
  std::string target = "sm_90a";

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "ptxas info    : Compiling entry function '{0}' for '{1}'\nptxas info    : Function "
        "properties for {0}\n"
        "    {2} bytes stack frame, {3} bytes spill stores, {3} bytes spill loads\nptxas info    : "
        "Used {4} registers, used 1 barriers\n",
        symbol, target, stack_bytes + spill_bytes, spill_bytes, registers);
  }
};

inline std::string wgmma_message(const std::string& cause, const std::string& function) {
  return "ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are "
         "serialized due to " +
         cause + " the function '" + function + "'\n";
}

}  // namespace tune::test
