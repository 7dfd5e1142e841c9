#include <libtune/compile/compiled_kernel.hpp>

#include <libtune/core/error.hpp>
#include <libtune/core/text.hpp>

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

namespace tune {
namespace {

// The text between the first quotes after `label`.
std::string quoted_after(std::string_view line, std::string_view label) {
  const std::size_t start = line.find(label);
  if (start == std::string_view::npos) return "";
  line.remove_prefix(start + label.size());
  const std::size_t end = line.find('\'');
  return end == std::string_view::npos ? "" : std::string(line.substr(0, end));
}

class LogReader {
 public:
  explicit LogReader(const std::string& file) : position_{file} {}

  void read(std::string_view line) {
    ++position_.line;
    const auto has = [&](std::string_view text) {
      return line.find(text) != std::string_view::npos;
    };
    if (has("bytes stack frame") && open_ && in_own_properties_) {
      open_->stack_bytes = number_before(line, " bytes stack frame").value_or(0);
      open_->spill_store_bytes = number_before(line, " bytes spill stores");
      open_->spill_load_bytes = number_before(line, " bytes spill loads");
    }
    if (!has("ptxas")) return;
    if (has("C7511")) serialised_.insert(quoted_after(line, "function '"));
    if (has("Compiling entry function")) begin(line);
    // Device functions have properties too, and no line of what they use.
    if (has("Function properties for "))
      in_own_properties_ = open_ && trim(line).ends_with(" " + open_->symbol);
    if (has(": Used ") && open_) end(line);
  }

  std::vector<CompiledKernel> finish() {
    if (open_) throw Error(position_, "the report on " + quote(open_->name()) + " is cut short");
    for (CompiledKernel& kernel : kernels_)
      kernel.wgmma_serialised = serialised_.contains(kernel.symbol);
    return std::move(kernels_);
  }

 private:
  [[nodiscard]] std::optional<int> number_before(std::string_view line,
                                                 std::string_view unit) const {
    const std::size_t end = line.find(unit);
    if (end == std::string_view::npos) return std::nullopt;
    line = line.substr(0, end);
    line.remove_prefix(line.find_last_of(" \t") + 1);
    int number = -1;
    if (std::from_chars(line.data(), line.data() + line.size(), number).ptr !=
            line.data() + line.size() ||
        number < 0) {
      throw Error(position_,
                  "expected a number before " + quote(trim(unit)) + ", not " + quote(line));
    }
    return number;
  }

  void begin(std::string_view line) {
    if (open_) {
      throw Error(position_,
                  "the report on " + quote(open_->name()) +
                      " is cut short, or mixed up with another; in a "
                      "parallel build, keep each compiler's output together (make -O, or Ninja)");
    }
    open_ = {.symbol = quoted_after(line, "function '"),
             .architecture = quoted_after(line, "' for '")};
    if (open_->symbol.empty() || open_->architecture.empty())
      throw Error(position_, "the line is cut short");
  }

  void end(std::string_view line) {
    const std::optional<int> registers = number_before(line, " register");
    if (!registers) throw Error(position_, "the line is cut short");
    open_->registers = *registers;
    open_->barriers = number_before(line, " barrier");
    open_->static_shared_bytes = number_before(line, " bytes smem").value_or(0);
    open_->stack_bytes =
        number_before(line, " bytes cumulative stack size").value_or(open_->stack_bytes);
    kernels_.push_back(*std::exchange(open_, std::nullopt));
  }

  SourcePosition position_;
  std::optional<CompiledKernel> open_;
  bool in_own_properties_ = false;
  std::set<std::string> serialised_;
  std::vector<CompiledKernel> kernels_;
};

}  // namespace

std::vector<CompiledKernel> parse_ptxas_log(std::string_view log, const std::string& file) {
  LogReader reader(file);
  for (std::size_t start = 0, end = 0; start < log.size(); start = end + 1) {
    end = std::min(log.find('\n', start), log.size());
    reader.read(log.substr(start, end - start));
  }
  return reader.finish();
}

}  // namespace tune
