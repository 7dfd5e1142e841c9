#include "access.hpp"

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>
#include <libtune/os/file.hpp>
#include <libtune/os/folders.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace tune::service {
namespace {

// Takes the same time wherever they differ.
bool same_secret(std::string_view given, std::string_view secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < std::min(given.size(), secret.size()); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ secret[i]);
  return difference == 0;
}

bool has_token(const std::string& authorization, const std::string& token) {
  const std::size_t space = std::min(authorization.find(' '), authorization.size());
  const std::string scheme = lower_case(authorization.substr(0, space));
  const std::string_view credentials = trim(std::string_view(authorization).substr(space));
  if (scheme == "bearer") return same_secret(credentials, token);
  return scheme == "basic" && same_secret(credentials, base64("tune:" + token));
}

std::string machine_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return lower_case(name.data());
}

std::string token_from_environment() {
  const char* token = std::getenv("TUNE_TOKEN");
  return std::string(trim(token == nullptr ? "" : token));
}

}  // namespace

std::pair<std::string, std::string> host_and_port(const std::string& authority) {
  const std::size_t colon = authority.ends_with(']') ? std::string::npos : authority.rfind(':');
  std::string host = lower_case(authority.substr(0, colon));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host, colon == std::string::npos ? "80" : authority.substr(colon + 1)};
}

std::optional<Response> refusal(const Access& access, const Request& request, bool needs_token) {
  const std::string host = host_and_port(request.host).first;
  if (!is_loopback_name(host) && std::ranges::count(access.hosts, host) == 0 &&
      (access.loopback || !(is_ip_address(host) || host == machine_name()))) {
    return error_response(
        403, "the Host " + quote(host) + " is not this server's; --allow-host adds one");
  }
  if (request.origin && *request.origin != "http://" + request.host &&
      *request.origin != "https://" + request.host) {
    return error_response(403, "requests from other web origins are refused");
  }
  if (!needs_token || has_token(request.authorization, access.token)) return std::nullopt;
  return error_response(401,
                        "this needs the server's token, as 'Authorization: Bearer TOKEN'; a worker "
                        "takes it from TUNE_TOKEN");
}

// Nodes of a cluster often share a home folder.
std::string token_path(const std::string& port) {
  return data_folder() / "tokens" / (machine_name() + "-" + port);
}

std::string publish_token(int port) {
  std::string token = token_from_environment();
  if (token.empty()) {
    std::array<unsigned char, 24> bytes{};
    if (getentropy(bytes.data(), bytes.size()) != 0)
      throw Error("the system gives no random numbers for a token");
    token = fmt::format("{:02x}", fmt::join(bytes, ""));
  }
  const std::filesystem::path path = token_path(std::to_string(port));
  const mode_t mask = umask(077);
  std::error_code failure;
  create_directories(path.parent_path(), failure);
  if (failure)
    throw Error({path}, "cannot write the token: " + failure.message() +
                            "; XDG_DATA_HOME names another folder");
  remove(path);
  replace_file(path, token + "\n");
  umask(mask);
  return token;
}

std::string token_for(const std::string& host, const std::string& port) {
  std::string token = token_from_environment();
  if (!token.empty() || !(is_loopback_name(host) || host == machine_name()) ||
      !std::filesystem::exists(token_path(port)))
    return token;
  return std::string(trim(read_file(token_path(port), 4096)));
}

}  // namespace tune::service
