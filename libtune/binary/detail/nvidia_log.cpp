#include <libtune/binary/detail/nvidia_log.hpp>

#include <libtune/base/text.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace tune::compile {
namespace {

// What stands between "due to" and the function's name. ptxas has ten such reasons.
std::string wgmma_cause_in(const LogLine& line) {
  std::string cause = line.after("due to ", "'");
  for (const std::string_view ending : {" in the function ", " for the function "}) {
    if (cause.ends_with(ending)) cause.resize(cause.size() - ending.size());
  }
  return join(split(cause, " "), " ");
}

bool shows_separate_compilation(const LogLine& line) {
  constexpr std::array signs{"-rdc=true", "-rdc true",        "-relocatable-device-code",
                             " -dc ",     " --device-c ",     " -dlink",
                             "nvlink",    "cmake_device_link"};
  return std::ranges::any_of(signs, [&](const char* sign) { return line.has(sign); }) &&
         !line.has("-relocatable-device-code=false");
}

template <class Places>
auto places_of(const Places& places, const std::string& name) {
  const auto [first, last] = places.equal_range(name);
  std::vector<std::size_t> found;
  for (auto entry = first; entry != last; ++entry) found.push_back(entry->second);
  return found;
}

}  // namespace

void NvidiaLog::read(const LogLine& line) {
  if (line.has("bytes stack frame") && compiling_ && in_own_properties_) {
    compiling_->stack_bytes = line.number_before(" bytes stack frame").value_or(0);
    compiling_->spill_store_bytes = line.number_before(" bytes spill stores");
    compiling_->spill_load_bytes = line.number_before(" bytes spill loads");
  } else if (line.has("bytes stack frame") && caller_) {
    Callees& callees = callees_[*caller_];
    callees.stack_bytes += line.number_before(" bytes stack frame").value_or(0);
    callees.spill_store_bytes += line.number_before(" bytes spill stores").value_or(0);
    callees.spill_load_bytes += line.number_before(" bytes spill loads").value_or(0);
  }
  is_separate_ = is_separate_ || shows_separate_compilation(line);
  if (line.has("ptxas")) read_ptxas(line);
  if (line.has("nvlink")) read_nvlink(line);
}

void NvidiaLog::read_ptxas(const LogLine& line) {
  if (line.has("wgmma") && line.has("serialized"))
    wgmma_causes_[line.after("function '", "'")] = wgmma_cause_in(line);
  if (line.has("bytes gmem")) caller_.reset();
  if (line.has("Compiling entry function")) {
    if (compiling_) fail_unfinished(*compiling_, line.position, true);
    compiling_ = {.symbol = line.after("function '", "'"),
                  .architecture = line.after("' for '", "'"),
                  .wgmma_serialised = false};
    if (compiling_->architecture.empty()) throw Error(line.position, "the line is cut short");
    caller_.reset();
  }
  // Device functions have properties too, and no line of what they use.
  if (line.has("Function properties for ")) {
    const std::string function = line.after("Function properties for ");
    in_own_properties_ = compiling_ && function == compiling_->symbol;
    if (caller_) by_callee_.emplace(function, *caller_);
    has_device_functions_ = has_device_functions_ || !in_own_properties_;
  }
  if (line.has(": Used ") && compiling_) end_ptxas_report(line);
}

void NvidiaLog::end_ptxas_report(const LogLine& line) {
  const std::optional<int> registers = line.number_before(" register");
  if (!registers) throw Error(line.position, "the line is cut short");
  CompiledKernel& kernel = kernels_.emplace_back(*std::exchange(compiling_, std::nullopt));
  kernel.registers = *registers;
  kernel.barriers = line.number_before(" barrier");
  kernel.static_shared_bytes = line.number_before(" bytes smem").value_or(0);
  kernel.stack_bytes =
      line.number_before(" bytes cumulative stack size").value_or(kernel.stack_bytes);
  caller_ = kernels_.size() - 1;
  callees_[*caller_].are_in_stack = line.has("cumulative stack size");
  by_symbol_.emplace(kernel.symbol, *caller_);
}

void NvidiaLog::read_nvlink(const LogLine& line) {
  if (line.has("Function properties for '")) {
    if (linking_) fail_unfinished(*linking_, line.position, true);
    // nvlink names its target only if it has several.
    const std::string target = line.after("(target: ", ")");
    linking_ = {.symbol = line.after("for '", "'"), .architecture = target.empty() ? "sm" : target};
  }
  if (!linking_ || !line.has(": used ")) return;
  const CompiledKernel named = *std::exchange(linking_, std::nullopt);
  has_final_figures_ = true;

  std::vector<std::size_t> places = places_of(by_symbol_, named.symbol);
  std::erase_if(places, [&](std::size_t place) {
    return named.has_target() && kernels_[place].architecture != named.architecture;
  });
  if (places.empty()) {
    places.push_back(kernels_.size());
    by_symbol_.emplace(named.symbol, kernels_.size());
    kernels_.push_back(named);
  }
  const std::string target = kernels_[places.back()].architecture;
  const std::optional<int> registers = line.number_before(" register");
  if (!registers) throw Error(line.position, "the line is cut short");
  for (const std::size_t place : places) {
    CompiledKernel& kernel = kernels_[place];
    if (kernel.architecture != target) continue;
    kernel.registers = *registers;
    kernel.barriers = line.number_before(" barrier");
    kernel.stack_bytes = line.number_before(" stack").value_or(kernel.stack_bytes);
    kernel.static_shared_bytes = line.number_before(" bytes smem").value_or(0);
    kernel.includes_reserve = true;
    kernel.set_target(target);
  }
}

void NvidiaLog::assign_wgmma_causes() {
  for (const auto& [function, cause] : wgmma_causes_) {
    const std::string name = quote(CompiledKernel{.symbol = function}.name());
    std::vector<std::size_t> places = places_of(by_symbol_, function);
    std::string where;
    if (places.empty()) {
      places = places_of(by_callee_, function);
      where = ", in its callee " + name;
    }
    if (places.empty()) {
      // It was compiled on its own, and the log does not say who calls it.
      for (std::size_t place = 0; place < kernels_.size(); ++place) places.push_back(place);
      where = ", in " + name + ", which it may call";
    }
    for (const std::size_t place : places) {
      CompiledKernel& kernel = kernels_[place];
      if (!kernel.architecture.starts_with("sm_90") || kernel.wgmma_serialised == true) continue;
      kernel.wgmma_serialised = true;
      kernel.wgmma_cause = cause + where;
    }
  }
}

void NvidiaLog::account_for_callees() {
  const auto add = [](int own, std::int64_t more) {
    return static_cast<int>(std::min<std::int64_t>(own + more, INT32_MAX));
  };
  for (const auto& [place, callees] : callees_) {
    CompiledKernel& kernel = kernels_[place];
    // With separate compilation, the functions that follow a kernel need not be its callees.
    if (is_separate_) {
      if (!has_final_figures_)
        kernel.linkage = has_device_functions_ ? Linkage::unlinked_with_calls : Linkage::unlinked;
      continue;
    }
    // With recursion ptxas gives no sum, and one frame of each callee is the least that it takes.
    if (!callees.are_in_stack) kernel.stack_bytes = add(kernel.stack_bytes, callees.stack_bytes);
    if (!kernel.spill_store_bytes) continue;
    kernel.spill_store_bytes = add(*kernel.spill_store_bytes, callees.spill_store_bytes);
    kernel.spill_load_bytes = add(kernel.spill_load_bytes.value_or(0), callees.spill_load_bytes);
  }
}

std::vector<CompiledKernel> NvidiaLog::finish(const SourcePosition& end) {
  if (compiling_) fail_unfinished(*compiling_, end, false);
  if (linking_) fail_unfinished(*linking_, end, false);
  assign_wgmma_causes();
  account_for_callees();
  return std::move(kernels_);
}

}  // namespace tune::compile
