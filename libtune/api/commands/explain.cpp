#include <libtune/api/command.hpp>

#include <libtune/api/device_options.hpp>
#include <libtune/api/kernel_options.hpp>
#include <libtune/api/stage_options.hpp>
#include <libtune/base/text.hpp>
#include <libtune/report/print_explanation.hpp>

namespace tune::api {
namespace {

constexpr Option config_option{
    .name = "config",
    .type = Type::assignments,
    .value = "NAME=VALUE,...",
    .help = "the configuration; parameters left out take their best values",
    .place = Place::named_or_operands};

// From a table, or from texts such as "bx=32,by=4" and "bx=32 by=4".
NamedValues config_of(const Request& request) {
  const std::optional<Field> given = request.find(config_option);
  if (given && given->kind() == Document::Kind::table) return given->named_values();
  NamedValues config;
  for (const std::string& assignment : split(join(request.texts(config_option)), ", ")) {
    const std::vector<std::string> sides = split(assignment, "=");
    if (sides.size() != 2) throw Error("expected name=value, not " + quote(assignment));
    if (find_value(config, sides[0]) != nullptr) throw Error(quote(sides[0]) + " is given twice");
    config.push_back({sides[0], parse_value(sides[1])});
  }
  return config;
}

Outcome run_explain(const Request& request, const Reply& reply) {
  const Device device = device_of(request);
  const Kernel kernel = kernel_of(request, device);
  const Explanation explanation =
      explain(kernel, device, config_of(request), rank_options_of(request, kernel, device));
  reply.send(explanation);
  return explanation.candidate.rank > 0 ? Outcome::answer : Outcome::negative;
}

}  // namespace

const Command& explain_command() {
  static const Command command{
      .name = "explain",
      .usage = "SPEC|FILE.cu --device DEVICE --config NAME=VALUE...",
      .summary = "Say why a configuration stands where it does.",
      .options = joined(
          {{&spec_option, &config_option}, device_options(), kernel_options(), compile_options()}),
      .formats = {Format::table, Format::json},
      .run = run_explain};
  return command;
}

}  // namespace tune::api
