#include "common.hpp"
#include "terminal.hpp"

#include <libtune/io/print_ranking.hpp>

namespace tune::cli {
namespace {

const std::vector rank_formats{Format::table, Format::json, Format::csv, Format::html};

Exit run_rank(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, rank_formats);
  const RankOptions options{.top = top_of(arguments, 10),
                            .expand = arguments.has("expand"),
                            .spread = arguments.has("spread"),
                            .run = run_of(arguments)};
  const Device device = device_of(arguments);
  const Kernel kernel =
      load_kernel(kernel_request(arguments, arguments.operands[0]), device_facts(device), notice);
  const Ranking ranking = rank(kernel, device, options);
  clear_status();
  if (format == Format::csv) notice(heading(ranking) + "; " + describe(ranking.counts));
  print(out, ranking, format);
  return ranking.results.empty() ? Exit::negative : Exit::answer;
}

}  // namespace

Command rank_command() {
  return {"rank",
          "SPEC --device DEVICE",
          1,
          1,
          "Rank a kernel's launch configurations, best first.",
          concatenated({device_options(),
                        kernel_options(),
                        {top_option(),
                         {"expand", "", "list each variant as a result of its own"},
                         {"spread", "",
                          "give the picks most likely to hold the best, not near-copies of one"},
                         format_option(rank_formats)},
                        run_options()}),
          run_rank};
}

}  // namespace tune::cli
