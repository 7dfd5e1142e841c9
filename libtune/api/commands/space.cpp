#include <libtune/api/command.hpp>

#include <libtune/api/device_options.hpp>
#include <libtune/api/kernel_options.hpp>
#include <libtune/api/stage_options.hpp>
#include <libtune/report/print_space.hpp>

#include <algorithm>

namespace tune::api {
namespace {

constexpr Option count_option{
    .name = "count", .help = "give only their number", .reach = Reach::command_line};
constexpr Option limit_option{.name = "limit",
                              .type = Type::integer,
                              .value = "N",
                              .help = "list only the first N",
                              .least = 1,
                              .reach = Reach::command_line};
constexpr Option sample_option{.name = "sample",
                               .type = Type::integer,
                               .value = "N",
                               .help = "list N of them, drawn evenly at random",
                               .least = 1,
                               .reach = Reach::command_line};
constexpr Option sample_seed_option{.name = "seed",
                                    .type = Type::integer,
                                    .value = "S",
                                    .help = "the seed of --sample (default: 0)",
                                    .reach = Reach::command_line};
constexpr Option at_option{.name = "at",
                           .type = Type::texts,
                           .value = "INDEX",
                           .help = "list the one at this position, from 0",
                           .reach = Reach::command_line};

std::optional<std::vector<Config>> chosen_configs(const Request& request, const Space& space) {
  if (const auto size = request.integer(sample_option))
    return space.sample(
        static_cast<std::size_t>(*size),
        static_cast<std::uint64_t>(request.integer(sample_seed_option).value_or(0)));
  std::vector<Count> positions;
  try {
    for (const std::string& index : request.texts(at_option))
      positions.push_back(Count::parse(index));
  } catch (const Error& error) {
    request.fail(at_option, std::string("needs a position: ") + error.what());
  }
  return positions.empty() ? std::nullopt : std::optional(space.at(positions));
}

Outcome run_space(const Request& request, const Reply& reply) {
  const Options ways{&count_option, &sample_option, &at_option, &limit_option};
  if (std::ranges::count_if(ways, [&](const Option* way) { return request.has(*way); }) > 1)
    throw Error("give only one of --count, --limit, --sample and --at");
  const NamedValues facts =
      request.has(device_option) ? device_facts(device_of(request)) : NamedValues();
  const Kernel kernel =
      kernel_from_spec(request, request.at(spec_option), facts, Sections::space_only);
  RunOptions run = run_of(request);
  // A status line would be mixed into rows that stream to the same terminal.
  if (!request.flag(count_option) && reply.out->width > 0) run.on_progress = {};
  const Space space(kernel.space, facts, run);

  if (request.flag(count_option)) {
    const Count valid = space.count();
    print_count(*reply.out, kernel.name, space, valid, reply.format);
    return valid == 0 ? Outcome::negative : Outcome::answer;
  }
  const auto configs = chosen_configs(request, space);
  const std::optional<int> limit = request.integer(limit_option);
  std::int64_t printed = 0;
  const ConfigSource source = [&](const auto& print_one) {
    const auto visit = [&](std::span<const std::uint32_t> indices) {
      print_one(indices);
      return ++printed != limit;
    };
    if (!configs) return space.stream(visit);
    for (const Config& config : *configs) visit(config.indices());
  };
  print_configs(*reply.out, kernel.name, space, source, reply.format);
  return printed == 0 ? Outcome::negative : Outcome::answer;
}

}  // namespace

const Command& space_command() {
  static const Command command{.name = "space",
                               .usage = "SPEC",
                               .summary = "List, count or sample a spec's valid configurations.",
                               .options = joined({{&spec_option, &count_option, &limit_option,
                                                   &sample_option, &sample_seed_option, &at_option},
                                                  device_options(),
                                                  kernel_options(),
                                                  run_options()}),
                               .formats = {Format::table, Format::json, Format::csv},
                               .run = run_space};
  return command;
}

}  // namespace tune::api
