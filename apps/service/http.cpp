#include "http.hpp"

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>

#include "crew.hpp"
#include "memory.hpp"

#include <utility>  // Boost 1.81's awaitable needs it first

#include <fmt/format.h>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/detail/base64.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>

#include <set>

namespace tune::service {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::beast::tcp_stream;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;

constexpr std::size_t most_connections = 256;
constexpr std::chrono::seconds transfer_limit(30);
constexpr std::size_t most_jobs_of_a_kind = 64;
// A larger body is read only if the memory budget has room for it.
constexpr std::size_t small_body_bytes = 64 << 10;
// How every response starts.
constexpr std::string_view response_start = "HTTP/1.1 ";

auto into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

struct Connection {
  enum class State : std::uint8_t { waiting, receiving, working, sending };

  void enter(State next) {
    state = next;
    since = Clock::now();
  }

  tcp_stream stream;
  boost::beast::flat_buffer buffer{};
  State state = State::waiting;
  Clock::time_point since = Clock::now();
  /// Of the coming response.
  std::size_t bytes_sent_ahead = 0;
};

struct Received {
  http::request<http::string_body> message{};
  /// Set if the request was not read whole.
  std::optional<Response> refusal{};
};

std::string head_of(const Response& response, bool keep_alive) {
  const std::string reason = http::obsolete_reason(static_cast<http::status>(response.status));
  std::string head = fmt::format(
      "{}{} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nX-Content-Type-Options: nosniff\r\n",
      response_start, response.status, reason, response.content_type, response.body.size());
  if (response.status == 401)
    head += "WWW-Authenticate: Basic realm=\"user tune, and the token\"\r\n";
  if (response.status == 503) head += "Retry-After: 1\r\n";
  if (response.content_type.starts_with("text/html")) head += "Refresh: 5\r\n";
  if (!keep_alive) head += "Connection: close\r\n";
  return head + "\r\n";
}

// A client that has stopped sending may have left, or may still be waiting for its answer. Sending
// the start of that answer tells which, since only a closed socket replies with a reset.
void watch_for_leaving(Connection& connection, const std::shared_ptr<std::atomic<bool>>& abandoned,
                       const std::shared_ptr<bool>& is_working) {
  tcp::socket& socket = connection.stream.socket();
  socket.async_wait(tcp::socket::wait_read, [&, abandoned, is_working](error_code error) {
    if (error || !*is_working) return;
    char next = 0;
    const auto got = recv(socket.native_handle(), &next, 1, MSG_PEEK | MSG_DONTWAIT);
    *abandoned = got < 0 && errno != EAGAIN;
    if (got != 0) return;
    socket.async_wait(tcp::socket::wait_error,
                      [abandoned](error_code cancelled) { *abandoned = !cancelled; });
    const auto sent = send(socket.native_handle(), response_start.data(), response_start.size(),
                           MSG_DONTWAIT | MSG_NOSIGNAL);
    connection.bytes_sent_ahead = static_cast<std::size_t>(std::max<ssize_t>(sent, 0));
  });
}

class Server {
 public:
  Server(const tcp::endpoint& endpoint, const Handlers& handlers)
      : handlers_(handlers), acceptor_(io_, endpoint) {}

  void run() {
    asio::signal_set signals(io_, SIGTERM, SIGINT);
    signals.async_wait([this](error_code, int) {
      acceptor_.close();
      for (Connection* connection : connections_) {
        if (connection->state == Connection::State::waiting) connection->stream.close();
      }
    });
    handlers_.on_listening(
        {acceptor_.local_endpoint().port(), acceptor_.local_endpoint().address().is_loopback()});
    asio::co_spawn(io_, accept(), asio::detached);
    io_.run();
  }

 private:
  asio::awaitable<void> accept() {
    while (acceptor_.is_open()) {
      error_code error;
      tcp::socket socket = co_await acceptor_.async_accept(into(error));
      if (error) {
        asio::steady_timer pause(io_, std::chrono::milliseconds(20));
        co_await pause.async_wait(into(error));
      } else if (connections_.size() < 2 * most_connections) {
        std::ignore = socket.set_option(tcp::no_delay(true), error);
        asio::co_spawn(io_, converse(std::move(socket)), asio::detached);
      }
    }
  }

  // Closes the connection that has gone longest without work to do. False if they all have some.
  bool make_room() {
    Connection* oldest = nullptr;
    for (Connection* connection : connections_) {
      if (connection->state != Connection::State::working &&
          (oldest == nullptr || connection->since < oldest->since))
        oldest = connection;
    }
    if (oldest == nullptr) return false;
    oldest->stream.close();
    connections_.erase(oldest);
    return true;
  }

  asio::awaitable<Response> finish(Handling handling, Connection& connection) {
    std::size_t& jobs = jobs_[static_cast<std::size_t>(handling.queue)];
    const auto abandoned = std::make_shared<std::atomic<bool>>(false);
    Response response;
    asio::steady_timer done(io_, Clock::time_point::max());
    const auto job = [&] {
      response = handling.work(abandoned);
      asio::post(io_, [&] { done.cancel(); });
    };
    if (jobs >= most_jobs_of_a_kind || !crew_.start(job))
      co_return error_response(503, "too much work is under way; try again soon");

    ++jobs;
    connection.enter(Connection::State::working);
    const auto is_working = std::make_shared<bool>(true);
    watch_for_leaving(connection, abandoned, is_working);
    error_code ignored;
    co_await done.async_wait(into(ignored));
    *is_working = false;
    --jobs;
    std::ignore = connection.stream.socket().cancel(ignored);
    co_return response;
  }

  // Nothing if the connection has ended.
  static asio::awaitable<std::optional<Received>> receive(Connection& connection) {
    tcp_stream& stream = connection.stream;
    boost::beast::flat_buffer& buffer = connection.buffer;
    http::request_parser<http::string_body> parser;
    parser.body_limit(most_body_bytes);
    parser.eager(false);
    connection.enter(Connection::State::waiting);
    stream.expires_after(transfer_limit);
    error_code error;
    while (!error && !parser.is_header_done())
      co_await http::async_read_some(stream, buffer, parser, into(error));
    connection.state = Connection::State::receiving;

    Received received;
    if (!error && !parser.is_done()) {
      const auto body_bytes = parser.content_length().value_or(most_body_bytes);
      if (body_bytes > small_body_bytes &&
          memory_in_use() + static_cast<std::int64_t>(body_bytes) > memory_budget()) {
        received.refusal = error_response(503, "the server's memory is taken; try again soon");
        co_return received;
      }
      if (boost::beast::iequals(parser.get()[http::field::expect], "100-continue"))
        co_await asio::async_write(
            stream, asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")), into(error));
      // A small body has mostly arrived with its header, and then needs no turn of the event loop.
      if (!error && buffer.size() > 0 && !parser.chunked())
        buffer.consume(parser.put(buffer.data(), error));
      if (!error && !parser.is_done())
        co_await http::async_read(stream, buffer, parser, into(error));
    }
    const bool is_bad_http =
        error.category() == make_error_code(http::error::bad_method).category();
    if (error && (error == http::error::end_of_stream || !is_bad_http)) co_return std::nullopt;
    if (error == http::error::body_limit) {
      received.refusal = error_response(413, "a body is limited to 4 MiB");
    } else if (error) {
      received.refusal =
          error_response(error == http::error::header_limit ? 431 : 400, error.message());
    }
    received.message = parser.release();
    co_return received;
  }

  [[nodiscard]] Handling handle(http::request<http::string_body>& message) const {
    const auto origin = message.find(http::field::origin);
    return handlers_.on_request(
        {.method = message.method() == http::verb::head ? "GET" : message.method_string(),
         .target = message.target(),
         .host = message[http::field::host],
         .origin =
             origin == message.end() ? std::nullopt : std::optional<std::string>(origin->value()),
         .authorization = message[http::field::authorization],
         .body = std::move(message.body())});
  }

  // Closing with a body unread would reset the connection, and lose the answer.
  static asio::awaitable<void> drain(Connection& connection) {
    error_code error;
    std::ignore = connection.stream.socket().shutdown(tcp::socket::shutdown_send, error);
    connection.stream.expires_after(std::chrono::seconds(2));
    while (!error)
      co_await connection.stream.async_read_some(connection.buffer.prepare(1 << 16), into(error));
  }

  asio::awaitable<void> converse(tcp::socket socket) {
    Connection connection{tcp_stream(std::move(socket))};
    const bool is_admitted = connections_.size() < most_connections || make_room();
    connections_.insert(&connection);
    const std::shared_ptr<void> leave(
        nullptr, [this, &connection](void*) { connections_.erase(&connection); });

    for (bool again = true; again && acceptor_.is_open();) {
      std::optional<Received> received = co_await receive(connection);
      if (!received) co_return;
      if (!is_admitted) received->refusal = error_response(503, "there are too many connections");
      const auto started = Clock::now();
      Handling handling =
          received->refusal ? Handling{*received->refusal} : handle(received->message);
      Response response = std::move(handling.response);
      if (handling.work) response = co_await finish(std::move(handling), connection);
      handlers_.on_response(response.status,
                            std::chrono::duration<double>(Clock::now() - started).count());

      again = !received->refusal && received->message.keep_alive() && acceptor_.is_open();
      const std::string head = head_of(response, again);
      if (received->message.method() == http::verb::head) response.body.clear();
      const std::array<asio::const_buffer, 2> reply{
          asio::buffer(head) + std::exchange(connection.bytes_sent_ahead, 0),
          asio::buffer(response.body)};
      connection.enter(Connection::State::sending);
      connection.stream.expires_after(transfer_limit);
      error_code error;
      co_await asio::async_write(connection.stream, reply, into(error));
      if (error) co_return;
      if (received->refusal) co_await drain(connection);
    }
  }

  const Handlers& handlers_;
  std::set<Connection*> connections_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  std::array<std::size_t, 2> jobs_{};
  Crew crew_;
};

asio::awaitable<void> exchange(tcp_stream& stream, tcp::resolver::results_type endpoints,
                               const Request& request, Response& response) {
  http::request<http::string_body> message(http::string_to_verb(request.method), request.target, 11,
                                           request.body);
  message.set(http::field::host, request.host);
  message.set(http::field::authorization, request.authorization);
  message.set(http::field::content_type, "application/json");
  message.prepare_payload();
  stream.expires_after(3 * transfer_limit);
  co_await stream.async_connect(endpoints, asio::use_awaitable);
  co_await http::async_write(stream, message, asio::use_awaitable);
  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(64 * most_body_bytes);
  co_await http::async_read(stream, buffer, parser, asio::use_awaitable);
  response = {static_cast<int>(parser.get().result_int()), std::move(parser.get().body())};
}

}  // namespace

std::string Request::path() const { return target.substr(0, target.find('?')); }

std::optional<std::string> Request::query_value(const std::string& name) const {
  for (const std::string& pair : split(std::string_view(target).substr(path().size()), "?&")) {
    if (pair.starts_with(name + "=")) return pair.substr(name.size() + 1);
  }
  return std::nullopt;
}

void serve(const std::string& address, int port, const Handlers& handlers) try {
  Server({asio::ip::make_address(address == "localhost" ? "127.0.0.1" : address),
          static_cast<std::uint16_t>(port)},
         handlers)
      .run();
} catch (const boost::system::system_error& error) {
  throw Error("cannot listen on " + address + " port " + std::to_string(port) + ": " +
              error.code().message());
}

Response fetch(const std::string& host, const std::string& port, const Request& request) try {
  asio::io_context io(1);
  tcp_stream stream(io);
  Response response;
  asio::co_spawn(io, exchange(stream, tcp::resolver(io).resolve(host, port), request, response),
                 [](const std::exception_ptr& failure) {
                   if (failure) std::rethrow_exception(failure);
                 });
  io.run();
  return response;
} catch (const boost::system::system_error& error) {
  throw Unavailable("cannot reach " + request.host + ": " + error.code().message());
}

bool is_ip_address(const std::string& host) {
  error_code error;
  asio::ip::make_address(host, error);
  return !error;
}

bool is_loopback_name(const std::string& host) {
  return host == "localhost" || (is_ip_address(host) && asio::ip::make_address(host).is_loopback());
}

std::string base64(const std::string& bytes) {
  namespace coder = boost::beast::detail::base64;
  std::string text(coder::encoded_size(bytes.size()), '\0');
  coder::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

}  // namespace tune::service
