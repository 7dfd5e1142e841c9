#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

/// HTTP, as plain values. Beast is slow to compile, so http.cpp alone sees it.
namespace tune::service {

inline constexpr std::size_t most_body_bytes = std::size_t{4} << 20;

struct Request {
  std::string method{};
  std::string target{};
  std::string host{};
  std::optional<std::string> origin{};
  std::string authorization{};
  std::string body{};

  /// The target up to any '?', and a value that follows it. Neither is decoded.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::optional<std::string> query_value(const std::string& name) const;
};

struct Response {
  int status = 200;
  std::string body{};
  std::string content_type = "application/json";
};

Response error_response(int status, const std::string& message);

/// Set once the client has left.
using Abandoned = std::shared_ptr<const std::atomic<bool>>;

/// An answer now, or work for another thread.
struct Handling {
  /// Each has a limit of its own, so that rankings cannot hold up measurements.
  enum class Queue : std::uint8_t { compute, studies };

  Response response{};
  std::function<Response(const Abandoned&)> work{};
  Queue queue = Queue::compute;
};

struct Listening {
  int port = 0;
  bool loopback = true;
};

struct Handlers {
  /// Called before any connection is accepted.
  std::function<void(const Listening&)> on_listening{};
  /// These run on the I/O thread.
  std::function<Handling(Request)> on_request{};
  std::function<void(int status, double seconds)> on_response{};
};

/// Serves until SIGTERM or SIGINT, and then answers the requests that it has begun.
void serve(const std::string& address, int port, const Handlers& handlers);

/// Throws Unavailable if the server cannot be reached.
Response fetch(const std::string& host, const std::string& port, const Request& request);

bool is_ip_address(const std::string& host);
bool is_loopback_name(const std::string& host);
std::string base64(const std::string& bytes);

}  // namespace tune::service
