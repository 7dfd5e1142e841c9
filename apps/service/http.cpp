#include "http.hpp"

#include <libtune/core/error.hpp>

#include <utility>  // Boost 1.81's awaitable needs it first

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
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
// More than there are cores, so that a small job shares one with a large job and does not wait.
constexpr std::size_t lane_threads = 8;
constexpr std::size_t lane_jobs = 64;

auto into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

struct Connection {
  tcp_stream stream;
  bool busy = false;
};

class Server {
 public:
  Server(const tcp::endpoint& endpoint, const Handlers& handlers)
      : handlers_(handlers), acceptor_(io_, endpoint) {}

  void run() {
    asio::signal_set signals(io_, SIGTERM, SIGINT);
    signals.async_wait([this](error_code, int) {
      acceptor_.close();
      for (Connection* connection : connections_) {
        if (!connection->busy) connection->stream.close();
      }
    });
    handlers_.on_listening(
        {acceptor_.local_endpoint().port(), acceptor_.local_endpoint().address().is_loopback()});
    asio::co_spawn(io_, accept(), asio::detached);
    io_.run();
  }

 private:
  struct Lane {
    asio::thread_pool threads{lane_threads};
    std::size_t jobs = 0;
  };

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

  asio::awaitable<Response> finish(Handling handling, tcp::socket& socket) {
    Lane& lane = lanes_[static_cast<std::size_t>(handling.lane)];
    if (lane.jobs >= lane_jobs)
      co_return error_response(503, "too much work is queued; try again soon");
    const auto abandoned = std::make_shared<std::atomic<bool>>(false);
    socket.async_wait(tcp::socket::wait_read,
                      [abandoned, descriptor = socket.native_handle()](error_code error) {
                        char next = 0;
                        if (error) return;
                        const auto got = recv(descriptor, &next, 1, MSG_PEEK | MSG_DONTWAIT);
                        *abandoned = got == 0 || (got < 0 && errno != EAGAIN);
                      });
    Response response;
    asio::steady_timer done(io_, Clock::time_point::max());
    ++lane.jobs;
    asio::post(lane.threads, [&] {
      if (!*abandoned) response = handling.work(abandoned);
      asio::post(io_, [&] { done.cancel(); });
    });
    error_code ignored;
    co_await done.async_wait(into(ignored));
    --lane.jobs;
    std::ignore = socket.cancel(ignored);
    co_return response;
  }

  Handling handle(http::request<http::string_body> message, error_code error, bool admitted) const {
    if (!admitted) return {error_response(503, "there are too many connections")};
    if (error == http::error::body_limit)
      return {error_response(413, "a body is limited to 4 MiB")};
    if (error)
      return {error_response(error == http::error::header_limit ? 431 : 400, error.message())};
    const auto origin = message.find(http::field::origin);
    return handlers_.on_request(
        {message.method_string(), message.target(), message[http::field::host],
         origin == message.end() ? std::nullopt : std::optional<std::string>(origin->value()),
         message[http::field::authorization], std::move(message.body())});
  }

  asio::awaitable<void> converse(tcp::socket socket) {
    Connection connection{tcp_stream(std::move(socket))};
    tcp_stream& stream = connection.stream;
    const bool admitted = connections_.size() < most_connections;
    connections_.insert(&connection);
    const std::shared_ptr<void> leave(
        nullptr, [this, &connection](void*) { connections_.erase(&connection); });
    boost::beast::flat_buffer buffer;
    error_code error;
    for (bool again = true; again && acceptor_.is_open();) {
      http::request_parser<http::string_body> parser;
      parser.body_limit(most_body_bytes);
      connection.busy = false;
      stream.expires_after(transfer_limit);
      parser.eager(false);
      while (!error && !parser.is_header_done())
        co_await http::async_read_some(stream, buffer, parser, into(error));
      connection.busy = true;
      if (!error && parser.get()[http::field::expect] == "100-continue") {
        co_await asio::async_write(
            stream, asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")), into(error));
      }
      // A small body has mostly arrived with its header, and then needs no turn of the event loop.
      if (!error && !parser.is_done() && buffer.size() > 0 && !parser.chunked())
        buffer.consume(parser.put(buffer.data(), error));
      if (!error && !parser.is_done())
        co_await http::async_read(stream, buffer, parser, into(error));
      if (error && (error == http::error::end_of_stream ||
                    error.category() != make_error_code(http::error::bad_method).category()))
        co_return;

      const auto started = Clock::now();
      again = admitted && !error && parser.keep_alive();
      Handling handling = handle(parser.release(), error, admitted);
      Response response = std::move(handling.response);
      if (handling.work) response = co_await finish(std::move(handling), stream.socket());
      handlers_.on_response(response.status,
                            std::chrono::duration<double>(Clock::now() - started).count());

      http::response<http::string_body> reply(static_cast<http::status>(response.status), 11,
                                              std::move(response.body));
      reply.set(http::field::content_type, response.content_type);
      reply.set("X-Content-Type-Options", "nosniff");
      if (response.status == 401)
        reply.set(http::field::www_authenticate, R"(Basic realm="user tune, and the token")");
      if (response.status == 503) reply.set(http::field::retry_after, "1");
      if (response.content_type.starts_with("text/html")) reply.set("Refresh", "5");
      reply.keep_alive(again && acceptor_.is_open());
      reply.prepare_payload();
      stream.expires_after(transfer_limit);
      const bool unread = error.failed();
      co_await http::async_write(stream, reply, into(error));
      if (error) co_return;
      // Closing with a body unread would reset the connection, and lose the answer.
      if (unread) std::ignore = stream.socket().shutdown(tcp::socket::shutdown_send, error);
      if (unread) stream.expires_after(std::chrono::seconds(2));
      while (unread && !error)
        co_await stream.async_read_some(buffer.prepare(1 << 16), into(error));
    }
  }

  const Handlers& handlers_;
  std::set<Connection*> connections_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  std::array<Lane, 2> lanes_;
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
