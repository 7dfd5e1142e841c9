#include <libtune/format/output.hpp>

#include <libtune/base/error.hpp>

#include <cerrno>
#include <ostream>
#include <system_error>

namespace tune {

void Output::flush() {
  stream_->write(buffer_.data(), static_cast<std::streamsize>(buffer_.size())).flush();
  buffer_.clear();
  if (!*stream_) throw Error("cannot write the output: " + std::generic_category().message(errno));
}

}  // namespace tune
