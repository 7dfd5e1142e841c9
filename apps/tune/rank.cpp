#include "common.hpp"
#include "terminal.hpp"

#include <libtune/cuda/rank.hpp>
#include <libtune/report/print_ranking.hpp>

namespace tune::cli {
namespace {

const std::vector rank_formats{Format::table, Format::json, Format::csv, Format::html};

Exit run_rank(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, rank_formats);

  const Device device = device_of(arguments);
  KernelRequest request = kernel_request(arguments, arguments.operands[0]);
  request.additions = {arguments.all("define"),  arguments.all("where"),
                       arguments.text("block"),  arguments.text("grid"),
                       arguments.text("shared"), arguments.text("kernel"),
                       arguments.all("include"), arguments.all("nvrtc-option")};
  const Kernel kernel = load_kernel(request, device_facts(device), notice);
  const Ranking ranking = rank_job(kernel, device, rank_options_of(arguments, kernel),
                                   compile_options_of(arguments, kernel));
  clear_status();
  if (format == Format::csv) notice(heading(ranking) + "; " + describe(ranking.counts));
  print(out, ranking, format);
  return ranking.results.empty() ? Exit::negative : Exit::answer;
}

}  // namespace

Command rank_command() {
  constexpr auto repeated = Option::Times::repeated;
  return {
      "rank",
      "SPEC|FILE.cu --device DEVICE",
      1,
      1,
      "Rank a kernel's launch configurations, best first.",
      concatenated({device_options(),
                    kernel_options(),
                    result_options(),
                    {format_option(rank_formats)},
                    compile_options(),
                    {{"define", "NAME=A,B,...", "a parameter, which the source gets as a macro",
                      repeated, 'D'},
                     {"where", "EXPRESSION", "a constraint", repeated},
                     {"block", "X[,Y[,Z]]", "expressions for the threads in a block"},
                     {"grid", "X[,Y[,Z]]", "expressions for the blocks in the grid"},
                     {"shared", "EXPRESSION", "dynamic shared memory, in bytes"},
                     {"kernel", "NAME", "which kernel of the source, with any template arguments"},
                     {"include", "FOLDER", "where to look for headers", repeated, 'I'},
                     {"nvrtc-option", "OPTION", "such as --nvrtc-option=-std=c++20", repeated}},
                    run_options()}),
      run_rank};
}

}  // namespace tune::cli
