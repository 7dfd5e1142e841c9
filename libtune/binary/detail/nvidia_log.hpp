#pragma once

#include <libtune/binary/detail/log_line.hpp>

#include <map>
#include <vector>

namespace tune::compile {

/// Gathers the reports of ptxas, and puts nvlink's final figures in their place.
class NvidiaLog {
 public:
  void read(const LogLine& line);
  std::vector<CompiledKernel> finish(const SourcePosition& end);

 private:
  void read_ptxas(const LogLine& line);
  void end_ptxas_report(const LogLine& line);
  void read_nvlink(const LogLine& line);
  void assign_wgmma_causes();
  void account_for_callees();

  /// The sums over the functions that a kernel calls.
  struct Callees {
    std::int64_t stack_bytes = 0;
    std::int64_t spill_store_bytes = 0;
    std::int64_t spill_load_bytes = 0;
    bool are_in_stack = false;
  };

  std::vector<CompiledKernel> kernels_;
  /// Places in `kernels_`.
  std::multimap<std::string, std::size_t> by_symbol_;
  std::multimap<std::string, std::size_t> by_callee_;

  std::optional<CompiledKernel> compiling_;
  bool in_own_properties_ = false;
  /// The kernel that ptxas has just reported, whose callees follow it.
  std::optional<std::size_t> caller_;
  std::optional<CompiledKernel> linking_;
  /// By the function that ptxas names.
  std::map<std::string, std::string> wgmma_causes_;
  /// By the kernel's place.
  std::map<std::size_t, Callees> callees_;
  bool is_separate_ = false;
  bool has_device_functions_ = false;
  bool has_final_figures_ = false;
};

}  // namespace tune::compile
