#include <libtune/core/digest.hpp>

#include <fmt/format.h>
#include <boost/uuid/detail/sha1.hpp>

namespace tune {

std::string digest(const std::vector<std::string>& parts) {
  boost::uuids::detail::sha1 hash;
  for (const std::string& part : parts) {
    const std::string length = std::to_string(part.size()) + ":";
    hash.process_bytes(length.data(), length.size());
    hash.process_bytes(part.data(), part.size());
  }
  boost::uuids::detail::sha1::digest_type words;
  hash.get_digest(words);
  return fmt::format("{:08x}", fmt::join(words, ""));
}

}  // namespace tune
