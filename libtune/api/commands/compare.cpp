#include <libtune/api/command.hpp>

#include <libtune/api/request.hpp>
#include <libtune/base/text.hpp>
#include <libtune/gate/gates.hpp>
#include <libtune/report/print_gate.hpp>

namespace tune::api {
namespace {

constexpr Option old_file_option{.name = "old",
                                 .type = Type::text,
                                 .value = "OLD",
                                 .place = Place::operand,
                                 .is_required = true};
constexpr Option new_run_option{.name = "new",
                                .type = Type::text,
                                .value = "NEW",
                                .place = Place::operand,
                                .is_required = true};
constexpr Option threshold_option{.name = "threshold",
                                  .type = Type::number,
                                  .value = "PERCENT",
                                  .help = "the slowdown to allow (default: 5)",
                                  .most = 1e6};
constexpr Option key_option{
    .name = "key",
    .type = Type::text,
    .value = "NAME,...",
    .help = "the columns that identify an entry (default: all but the results)"};
constexpr Option strict_option{
    .name = "strict",
    .help =
        "also fail what is inconclusive: a slowdown within the noise, or an entry that has gone"};

Outcome run_compare(const Request& request, const Reply& reply) {
  const CompareOptions options{.threshold = request.number(threshold_option).value_or(5) / 100,
                               .strict = request.flag(strict_option)};
  const GateReport report = compare_job(
      request.at(old_file_option).text(), request.at(new_run_option).text(),
      split(request.text(key_option).value_or(""), ","), options, request.caller.notify);
  print(*reply.out, report, reply.format);
  return report.passed() ? Outcome::answer : Outcome::negative;
}

}  // namespace

const Command& compare_command() {
  static const Command command{
      .name = "compare",
      .usage = "OLD NEW",
      .summary = "Fail if timings have slowed by more than a threshold and the noise.",
      .options = {&old_file_option, &new_run_option, &threshold_option, &key_option,
                  &strict_option},
      .formats = {Format::table, Format::json, Format::markdown, Format::junit},
      .run = run_compare};
  return command;
}

}  // namespace tune::api
