#include "common.hpp"
#include "terminal.hpp"

#include <libtune/batch/batch.hpp>
#include <libtune/report/print_batch.hpp>

#include <algorithm>

namespace tune::cli {
namespace {

const std::vector batch_formats{Format::table, Format::json, Format::jsonl, Format::csv,
                                Format::header};

Exit run_batch(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, batch_formats);
  if (format == Format::csv && arguments.operands.size() > 1)
    throw Error("specs have different columns, so CSV takes one; use --format jsonl");
  const bool covers_all = arguments.has("cover") || format == Format::header;
  const int threads = run_of(arguments).threads;
  const auto options_for = [&](const Kernel& kernel) {
    RankOptions options = rank_options_of(arguments, kernel);
    options.spread = options.spread && !covers_all;
    return options;
  };
  std::vector<KernelRequest> kernels;
  for (const std::string& spec : arguments.operands)
    kernels.push_back(kernel_request(arguments, spec));
  const std::vector<Ranker> rankers =
      load_rankers(kernels, devices_of(arguments), options_for, notice);
  const std::string path = arguments.required("problems");
  ProblemReader reader(path == "-" ? "/dev/stdin" : path, problem_axes(rankers), notice);
  std::size_t rows = 0;
  const NextProblem next = [&] {
    std::optional<ProblemRow> row = reader.next();
    if (!row && rows == 0) throw Error({path}, "there are no problems in it");
    if (++rows % 5000 == 0) show_status("problem " + std::to_string(rows));
    return row;
  };

  std::size_t faults = 0;
  bool all_served = true;
  if (covers_all) {
    const auto most = static_cast<std::size_t>(arguments.integer("cover", 1).value_or(INT32_MAX));
    const std::vector<Cover> covers = batch_cover(rankers, next, most, threads, notice, faults);
    for (const Cover& cover : covers)
      all_served = all_served && std::ranges::all_of(cover.assignments, [](const Assignment& a) {
                     return a.config.has_value();
                   });
    print(out, covers, format);
  } else {
    BatchPrinter printer(out, format);
    faults = batch(
        rankers, next, threads,
        [&](const Ranking& ranking) {
          return [&, text = printer.render(ranking), served = !ranking.results.empty()] {
            printer.print(text);
            all_served = all_served && served;
          };
        },
        notice);
    printer.finish();
  }
  return faults > 0 ? Exit::failure : all_served ? Exit::answer : Exit::negative;
}

}  // namespace

Command batch_command() {
  return {
      "batch",
      "SPEC... --problems FILE --device DEVICE...",
      1,
      SIZE_MAX,
      "Rank for many problems and devices, or cover them with a few configurations.",
      concatenated(
          {{{"problems", "FILE", "CSV or JSON Lines, a problem a row; - is standard input"},
            devices_option(),
            {"cover", "N", "choose at most N configurations that together serve all the problems"}},
           kernel_options(),
           result_options(),
           {format_option(batch_formats)},
           run_options()}),
      run_batch};
}

}  // namespace tune::cli
