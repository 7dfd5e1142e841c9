#include "service.hpp"

#include <libtune/api/request.hpp>

#include <libtune/base/text.hpp>
#include <libtune/format/json_writer.hpp>

#include "access.hpp"
#include "crew.hpp"
#include "memory.hpp"
#include "study_routes.hpp"

#include <fmt/format.h>

#include <chrono>

namespace tune::service {
namespace {

constexpr std::size_t most_results = 100'000;
constexpr std::size_t quick_body_bytes = 1024;

const std::string body_name = "request";

template <class Answer>
Response guarded(const Answer& answer) try {
  return answer();
} catch (const NotFound& error) {
  return error_response(404, error.what());
} catch (const Conflict& error) {
  return error_response(409, error.what());
} catch (const Unavailable& error) {
  return error_response(503, error.what());
} catch (const Error& error) {
  return error_response(400, error.what());
} catch (const std::bad_alloc& error) {
  const auto* over = dynamic_cast<const OverBudget*>(&error);
  if (over == nullptr || !over->is_own_fault)
    return error_response(503, "the server's memory is taken; try again soon");
  return error_response(413,
                        fmt::format("the request needs more than the server's {} MiB of memory",
                                    memory_budget() >> 20));
} catch (const std::exception& error) {
  return error_response(500, error.what());
}

class Service {
 public:
  Service(const ServiceOptions& options, const Notify& notify)
      : options_(options),
        notify_(notify),
        store_(options.store),
        studies_(store_, [this](const std::string& definition) {
          return stored_search(definition, store_,
                               caller_for(std::make_shared<std::atomic<bool>>()));
        }) {}

  void listening(const Listening& on) {
    access_ = {on.loopback, publish_token(on.port), options_.hosts};
    const bool is_v6 = options_.address.find(':') != std::string::npos;
    notify_(fmt::format("listening on http://{}:{} with the token in {}",
                        is_v6 ? "[" + options_.address + "]" : options_.address, on.port,
                        token_path(std::to_string(on.port))));
  }

  Handling handle(Request request) {
    const std::string path = request.path();
    if (path == "/healthz" && !access_.loopback) return {healthy()};
    const bool of_studies =
        path == "/" || path == "/v1/studies" || path.starts_with("/v1/studies/");
    if (auto refused = refusal(access_, request, of_studies || !access_.loopback))
      return {std::move(*refused)};
    if (path == "/healthz") return {healthy()};
    if (path == "/metrics") return {metrics()};
    if (path == "/openapi.json" || path == "/v1/openapi.json") return {{200, openapi_text()}};
    if (of_studies) {
      return {{},
              [this, request = std::move(request)](const Abandoned& abandoned) {
                return on_account(
                    [&] { return answer_study(request, store_, studies_, caller_for(abandoned)); });
              },
              Handling::Queue::studies};
    }
    const auto route = std::ranges::find(routes(), path, &Route::path);
    if (route == routes().end() || route->command == nullptr)
      return {error_response(404, "there is no such route; /openapi.json lists them")};
    if (route->method != request.method)
      return {error_response(405, fmt::format("this route takes {}", route->method))};

    // Passing a job to another thread costs more than one occupancy does.
    const api::Command& command = *route->command;
    if (&command == &api::occupancy_command() && request.body.size() <= quick_body_bytes) {
      Response quick = guarded([&] {
        const Document document = parse_json(request.body, body_name);
        const api::Request asked(command.options, {document, body_name}, quick_caller_);
        return is_quick_occupancy(asked) ? computed(command, asked) : Response{0};
      });
      if (quick.status != 0) return {std::move(quick)};
    }
    return {{},
            [this, &command, body = route->method == "GET" ? "{}" : std::move(request.body)](
                const Abandoned& abandoned) {
              return on_account([&] {
                const Document document = parse_json(body, body_name);
                const api::Caller caller = caller_for(abandoned);
                return computed(command, {command.options, {document, body_name}, caller});
              });
            }};
  }

  void count(int status, double seconds) {
    ++responses_[status];
    seconds_ += seconds;
  }

 private:
  static Response healthy() { return {200, "{\"status\": \"ok\"}\n"}; }

  // A request that turns out to be large or long lets the others go first.
  template <class Answer>
  Response on_account(const Answer& answer) {
    const auto quick_until = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
    Response response = guarded([&] {
      const MemoryAccount account([&](bool is_large) {
        if (is_large || std::chrono::steady_clock::now() > quick_until) give_way();
      });
      return answer();
    });
    if (response.status == 503) studies_.drop_idle();
    return response;
  }

  static Response computed(const api::Command& command, const api::Request& request) {
    return {200,
            json_text([&](RecordWriter& writer) { command.run(request, {.record = &writer}); })};
  }

  [[nodiscard]] api::Caller caller_for(const Abandoned& abandoned) const {
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::duration<double>(options_.time_limit_s);
    return {.most_results = most_results,
            .run = {.time_limit_s = options_.time_limit_s,
                    .on_progress = [abandoned, deadline](const Progress&) {
                      give_way();
                      if (std::chrono::steady_clock::now() > deadline)
                        throw Cancelled("the request is past the server's time limit");
                      return !*abandoned;
                    }}};
  }

  [[nodiscard]] Response metrics() const {
    std::string text =
        "# HELP tune_responses_total Responses, by status.\n# TYPE tune_responses_total counter\n";
    for (const auto& [status, count] : responses_)
      text += fmt::format("tune_responses_total{{status=\"{}\"}} {}\n", status, count);
    text += fmt::format(
        "# HELP tune_response_seconds_total Time from requests to their responses.\n# TYPE "
        "tune_response_seconds_total counter\ntune_response_seconds_total {}\n"
        "# HELP process_cpu_seconds_total Processor time used.\n# TYPE process_cpu_seconds_total "
        "counter\nprocess_cpu_seconds_total {}\n",
        seconds_, static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    text += fmt::format(
        "# HELP tune_memory_bytes Memory in use, which is held to a budget.\n# TYPE "
        "tune_memory_bytes gauge\ntune_memory_bytes {}\n",
        memory_in_use());
    return {200, text, "text/plain; version=0.0.4"};
  }

  const ServiceOptions& options_;
  const Notify& notify_;
  Store store_;
  Studies studies_;
  Access access_;
  const api::Caller quick_caller_{};
  std::map<int, std::uint64_t> responses_;
  double seconds_ = 0;
};

}  // namespace

Response error_response(int status, const std::string& message) {
  return {status, json_text(NamedValues{{"error", message}}) + "\n"};
}

void run_service(const ServiceOptions& options, const Notify& notify) {
  exempt_this_thread();
  set_memory_budget(options.memory_bytes.value_or(default_memory_budget()));
  Service service(options, notify);
  serve(options.address, options.port,
        {std::bind_front(&Service::listening, &service),
         std::bind_front(&Service::handle, &service), std::bind_front(&Service::count, &service)});
}

}  // namespace tune::service
