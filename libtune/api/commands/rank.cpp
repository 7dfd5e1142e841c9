#include <libtune/api/command.hpp>

#include <libtune/api/device_options.hpp>
#include <libtune/api/kernel_options.hpp>
#include <libtune/api/stage_options.hpp>
#include <libtune/report/print_ranking.hpp>

namespace tune::api {
namespace {

Outcome run_rank(const Request& request, const Reply& reply) {
  const Device device = device_of(request);
  const Kernel kernel = kernel_of(request, device);
  const Ranking ranking = rank(kernel, device, rank_options_of(request, kernel, device));
  if (reply.format == Format::csv)
    request.caller.notify(heading(ranking) + "; " + describe(ranking.counts));
  reply.send(ranking);
  return ranking.results.empty() ? Outcome::negative : Outcome::answer;
}

}  // namespace

const Command& rank_command() {
  static const Command command{.name = "rank",
                               .usage = "SPEC|FILE.cu --device DEVICE",
                               .summary = "Rank a kernel's launch configurations, best first.",
                               .options = joined({{&spec_option},
                                                  device_options(),
                                                  result_options(),
                                                  kernel_options(),
                                                  compile_options()}),
                               .formats = {Format::table, Format::json, Format::csv, Format::html},
                               .run = run_rank};
  return command;
}

}  // namespace tune::api
