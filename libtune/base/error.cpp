#include <libtune/base/error.hpp>

namespace tune {
namespace {

std::string prefix(const SourcePosition& position) {
  if (position.file.empty()) return "";
  return position.file + (position.line > 0 ? ":" + std::to_string(position.line) : "") + ": ";
}

}  // namespace

Error::Error(const SourcePosition& position, const std::string& cause)
    : std::runtime_error(prefix(position) + cause) {}

}  // namespace tune
