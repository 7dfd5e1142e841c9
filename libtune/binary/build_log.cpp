#include <libtune/binary/compiled_kernel.hpp>

#include <libtune/binary/detail/nvidia_log.hpp>
#include <libtune/binary/parse.hpp>

#include <utility>

namespace tune {
namespace {

using compile::LogLine;

// What `cuobjdump -res-usage` prints.
class UsageDump {
 public:
  explicit UsageDump(std::vector<CompiledKernel>& kernels) : kernels_(kernels) {}

  void read(const LogLine& line) {
    if (line.has("member ")) is_unlinked_ = false;
    if (line.has("ptxasOptions") && line.has("--compile-only")) is_unlinked_ = true;
    if (line.has("arch = sm_")) target_ = line.after("arch = ");
    if (line.has("Function ") && !line.has("Function properties"))
      symbol_ = line.after("Function ", ":");
    // Device functions are listed too. Only a kernel has a bank of constants for its arguments.
    if (!line.has("REG:") || !line.has("CONSTANT[0]:") || symbol_.empty()) return;
    CompiledKernel& kernel =
        kernels_.emplace_back(CompiledKernel{.symbol = std::exchange(symbol_, "")});
    kernel.registers = line.number_after("REG:").value_or(0);
    // With recursion, its size is given as UNKNOWN.
    if (!line.has("STACK:UNKNOWN")) kernel.stack_bytes = line.number_after("STACK:").value_or(0);
    kernel.static_shared_bytes = line.number_after("SHARED:").value_or(0);
    kernel.includes_reserve = !is_unlinked_;
    // The text does not say whether it calls anything.
    if (is_unlinked_) kernel.linkage = Linkage::unlinked_with_calls;
    kernel.set_target(target_);
  }

 private:
  std::vector<CompiledKernel>& kernels_;
  std::string target_ = "sm";
  std::string symbol_;
  bool is_unlinked_ = false;
};

// What clang and hipcc print with -Rpass-analysis=kernel-resource-usage. It names no target.
class AmdRemarks {
 public:
  explicit AmdRemarks(std::vector<CompiledKernel>& kernels) : kernels_(kernels) {}

  void read(const LogLine& line) {
    if (!line.has("remark:")) return;
    if (line.has("Function Name: ")) {
      if (open_ && !has_spills_) compile::fail_unfinished(*open_, line.position, true);
      open_ = {.symbol = line.after("Function Name: "), .architecture = "gfx"};
      has_spills_ = false;
    }
    if (!open_) return;
    open_->registers = line.number_after(" VGPRs: ").value_or(open_->registers);
    open_->accumulator_registers =
        line.number_after(" AGPRs: ").value_or(open_->accumulator_registers);
    open_->scalar_registers = line.number_after("SGPRs: ").value_or(open_->scalar_registers);
    open_->stack_bytes = line.number_after("[bytes/lane]: ").value_or(open_->stack_bytes);
    if (const auto spilled = line.number_after("VGPRs Spill: ")) {
      open_->spill_store_bytes = 4 * *spilled;
      has_spills_ = true;
    }
    // The report on a device function ends before this line.
    if (const auto bytes = line.number_after("LDS Size [bytes/block]: ")) {
      open_->static_shared_bytes = *bytes;
      kernels_.push_back(*std::exchange(open_, std::nullopt));
    }
  }

  void finish(const SourcePosition& end) const {
    if (open_ && !has_spills_) compile::fail_unfinished(*open_, end, false);
  }

 private:
  std::vector<CompiledKernel>& kernels_;
  std::optional<CompiledKernel> open_;
  bool has_spills_ = false;
};

}  // namespace

std::vector<CompiledKernel> parse_build_log(std::string_view log, const std::string& file) {
  std::vector<CompiledKernel> others;
  compile::NvidiaLog nvidia;
  UsageDump usage(others);
  AmdRemarks remarks(others);
  LogLine line{.position = {file}};
  for (std::size_t start = 0, end = 0; start < log.size(); start = end + 1) {
    end = std::min(log.find_first_of("\r\n", start), log.size());
    const std::string plain = compile::without_colours(log.substr(start, end - start));
    if (log.substr(end).starts_with("\r\n")) ++end;
    line.text = plain;
    ++line.position.line;
    nvidia.read(line);
    usage.read(line);
    remarks.read(line);
  }
  remarks.finish(line.position);
  std::vector<CompiledKernel> kernels = nvidia.finish(line.position);
  kernels.insert(kernels.end(), others.begin(), others.end());
  return kernels;
}

}  // namespace tune
