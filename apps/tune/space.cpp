#include "common.hpp"
#include "terminal.hpp"

#include <libtune/report/print_space.hpp>

#include <unistd.h>

namespace tune::cli {
namespace {

const std::vector space_formats{Format::table, Format::json, Format::csv};

std::optional<std::vector<Config>> chosen(const Arguments& arguments, const Space& space) {
  if (const auto size = arguments.integer("sample", 1)) {
    return space.sample(static_cast<std::size_t>(*size),
                        static_cast<std::uint64_t>(arguments.integer("seed", 0).value_or(0)));
  }
  std::vector<Count> positions;
  for (const std::string& index : arguments.all("at")) positions.push_back(Count::parse(index));
  return positions.empty() ? std::nullopt : std::optional(space.at(positions));
}

Exit run_space(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, space_formats);
  if (arguments.options.count("count") + arguments.options.count("sample") +
          arguments.options.count("at") + arguments.options.count("limit") >
      1) {
    throw Error("give only one of --count, --limit, --sample and --at");
  }
  const NamedValues facts =
      arguments.has("device") ? device_facts(device_of(arguments)) : NamedValues();
  KernelRequest request = kernel_request(arguments, arguments.operands[0]);
  request.sections = Sections::space_only;
  const Kernel kernel = load_kernel(request, facts, notice);
  RunOptions options = run_of(arguments);
  // A status line would be mixed into rows that stream to the same terminal.
  if (!arguments.has("count") && isatty(STDOUT_FILENO) != 0) options.on_progress = {};
  const std::optional<int> limit = arguments.integer("limit", 1);
  const Space space(kernel.space, facts, options);

  if (arguments.has("count")) {
    const Count valid = space.count();
    print_count(out, kernel.name, space, valid, format);
    return valid == 0 ? Exit::negative : Exit::answer;
  }
  const auto configs = chosen(arguments, space);
  std::int64_t printed = 0;
  const ConfigSource source = [&](const auto& print_one) {
    const auto visit = [&](std::span<const std::uint32_t> indices) {
      print_one(indices);
      return ++printed != limit;
    };
    if (!configs) return space.stream(visit);
    for (const Config& config : *configs) visit(config.indices());
  };
  print_configs(out, kernel.name, space, source, format);
  return printed == 0 ? Exit::negative : Exit::answer;
}

}  // namespace

Command space_command() {
  return {"space",
          "SPEC",
          1,
          1,
          "List, count or sample a spec's valid configurations.",
          concatenated({{{"count", "", "give only their number"},
                         {"limit", "N", "list only the first N"},
                         {"sample", "N", "list N of them, drawn evenly at random"},
                         {"seed", "S", "the seed of --sample (default: 0)"},
                         {"at", "INDEX", "list the one at this position, from 0; may be repeated",
                          Option::Times::repeated}},
                        kernel_options(),
                        device_options(),
                        {format_option(space_formats)},
                        run_options()}),
          run_space};
}

}  // namespace tune::cli
