#include <apps/service/service.hpp>
#include <libtune/base/text.hpp>

#include "commands.hpp"

namespace tune::cli {
namespace {

using api::Option;
using api::Type;

constexpr Option port_option{.name = "port",
                             .type = Type::integer,
                             .value = "N",
                             .help = "default: 8750; 0 takes a free one",
                             .most = 65535};
constexpr Option address_option{
    .name = "address", .type = Type::text, .value = "IP", .help = "default: 127.0.0.1"};
constexpr Option allow_host_option{.name = "allow_host",
                                   .type = Type::texts,
                                   .value = "NAME",
                                   .help = "a further name by which clients may call this server"};
constexpr Option request_time_option{.name = "time_limit",
                                     .type = Type::number,
                                     .value = "SECONDS",
                                     .help = "for one request (default: 30)",
                                     .least = 1e-3,
                                     .most = 1e7};
constexpr Option memory_option{
    .name = "memory",
    .type = Type::integer,
    .value = "MIB",
    .help = "for all requests together (default: 1024, or a third of what the process may use)",
    .least = 16};

api::Outcome run_serve(const api::Request& request, const api::Reply& /*reply*/) {
  service::ServiceOptions options{.address = request.text(address_option).value_or("127.0.0.1"),
                                  .port = request.integer(port_option).value_or(8750),
                                  .store = store_path_of(request),
                                  .time_limit_s = request.number(request_time_option).value_or(30)};
  for (const std::string& host : request.texts(allow_host_option))
    options.hosts.push_back(lower_case(host));
  if (const auto mib = request.integer(memory_option))
    options.memory_bytes = std::int64_t{*mib} << 20;
  service::run_service(options, request.caller.notify);
  return api::Outcome::answer;
}

}  // namespace

const api::Command& serve_command() {
  static const api::Command command{
      .name = "serve",
      .summary = "Answer over HTTP, and share searches out among workers.",
      .options = {&port_option, &address_option, &allow_host_option, &request_time_option,
                  &memory_option, &store_option},
      .run = run_serve};
  return command;
}

}  // namespace tune::cli
