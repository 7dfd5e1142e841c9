#pragma once

#include "http.hpp"

#include <vector>

/// Who may ask for what.
namespace tune::service {

struct Access {
  bool loopback = true;
  std::string token{};
  /// Host names that clients may use, beyond localhost and addresses.
  std::vector<std::string> hosts{};
};

/// Nothing if the request may go on.
std::optional<Response> refusal(const Access& access, const Request& request, bool needs_token);

/// Takes TUNE_TOKEN or makes a token, and writes it to token_path().
std::string publish_token(int port);
std::string token_path(const std::string& port);
/// TUNE_TOKEN or, for a server on this machine, the token that it has written.
std::string token_for(const std::string& host, const std::string& port);

/// "[::1]:80" is {"::1", "80"}.
std::pair<std::string, std::string> host_and_port(const std::string& authority);

}  // namespace tune::service
