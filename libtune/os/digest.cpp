#include <libtune/os/digest.hpp>

#include <sha1.h>

#include <array>

namespace tune {

std::string digest(const std::vector<std::string>& parts) {
  SHA1_CTX context;
  SHA1Init(&context);
  const auto add = [&](const std::string& text) {
    SHA1Update(&context, reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
  };
  for (const std::string& part : parts) {
    add(std::to_string(part.size()) + ":");
    add(part);
  }
  std::array<char, SHA1_DIGEST_STRING_LENGTH> digits{};
  return SHA1End(&context, digits.data());
}

}  // namespace tune
