#include <apps/service/service.hpp>
#include <libtune/base/text.hpp>

#include "common.hpp"
#include "terminal.hpp"

namespace tune::cli {
namespace {

Exit run_serve(const Arguments& arguments, Output& /*out*/) {
  service::ServiceOptions options{
      .address = arguments.text("address").value_or("127.0.0.1"),
      .port = arguments.integer("port", 0, 65535).value_or(8750),
      .store = store_path(arguments),
      .time_limit_s = arguments.number("time-limit", 1e-3, 1e7).value_or(30)};
  for (const std::string& host : arguments.all("allow-host"))
    options.hosts.push_back(lower_case(host));
  if (const auto mib = arguments.integer("memory", 16))
    options.memory_bytes = std::int64_t{*mib} << 20;
  service::run_service(options, notice);
  return Exit::answer;
}

}  // namespace

Command serve_command() {
  return {"serve",
          "",
          0,
          0,
          "Answer over HTTP, and share searches out among workers.",
          {{"port", "N", "default: 8750; 0 takes a free one"},
           {"address", "IP", "default: 127.0.0.1"},
           {"allow-host", "NAME", "a further name by which clients may call this server",
            Option::Times::repeated},
           {"time-limit", "SECONDS", "for one request (default: 30)"},
           {"memory", "MIB",
            "for all requests together (default: 1024, or a third of what the process may use)"},
           store_option()},
          run_serve};
}

}  // namespace tune::cli
