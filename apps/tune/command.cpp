#include "command.hpp"

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>
#include <libtune/base/value.hpp>

#include <fmt/format.h>
#include <boost/program_options.hpp>

namespace tune::cli {
namespace {

namespace po = boost::program_options;

po::options_description describe(const Command& command) {
  po::options_description description("Options", 100);
  for (const Option& option : command.options) {
    const std::string names = option.letter == 0 ? option.name : option.name + ',' + option.letter;
    if (option.value.empty()) {
      description.add_options()(names.c_str(), option.help.c_str());
    } else {
      auto* value = po::value<std::string>()->value_name(option.value);
      description.add_options()(
          names.c_str(), option.times == Option::Times::several ? value->multitoken() : value,
          option.help.c_str());
    }
  }
  description.add_options()("help,h", "show this help");
  return description;
}

std::string usage(const Command& command) {
  return "tune " + command.name + (command.operands.empty() ? "" : " ") + command.operands +
         " [options]";
}

}  // namespace

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  return has(name) ? std::optional(options.at(name).back()) : std::nullopt;
}

std::string Arguments::required(const std::string& name) const {
  if (!has(name)) throw Error("--" + name + " is required");
  return options.at(name).back();
}

std::optional<int> Arguments::integer(const std::string& name, int least, int most) const {
  if (!has(name)) return std::nullopt;
  const Value value = parse_value(required(name));
  const auto* integer = std::get_if<std::int64_t>(&value);
  if (integer == nullptr || *integer < least || *integer > most) {
    throw Error(fmt::format("--{} must be a whole number from {} to {}, not {}", name, least, most,
                            quote(required(name))));
  }
  return static_cast<int>(*integer);
}

std::optional<double> Arguments::number(const std::string& name, double least, double most) const {
  if (!has(name)) return std::nullopt;
  const std::optional<double> number = to_number(parse_value(required(name)));
  if (!number || *number < least || *number > most) {
    throw Error(fmt::format("--{} must be a number from {} to {}, not {}", name, least, most,
                            quote(required(name))));
  }
  return number;
}

Arguments parse(const Command& command, const std::vector<std::string>& words) {
  std::vector<std::string> names;
  names.reserve(command.options.size());
  for (const Option& option : command.options) names.push_back("--" + option.name);
  Arguments arguments;
  try {
    // Without guessing, so that a new option can never change what an old command line means.
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    const po::options_description description = describe(command);
    for (const po::option& found :
         po::command_line_parser(words).options(description).style(style).run().options) {
      auto& values =
          found.position_key >= 0 ? arguments.operands : arguments.options[found.string_key];
      values.insert(values.end(), found.value.begin(), found.value.end());
      if (found.value.empty()) values.emplace_back();
    }
  } catch (const po::unknown_option& error) {
    const std::string name = error.get_option_name().substr(0, error.get_option_name().find('='));
    throw Error("unknown option " + quote(name) + suggestion(name, names));
  } catch (const po::error& error) {
    throw Error(printable(error.what()));
  }
  if (arguments.has("help")) return arguments;
  for (const Option& option : command.options) {
    if (option.times == Option::Times::once && arguments.all(option.name).size() > 1) {
      throw Error("--" + option.name + " is given more than once");
    }
  }
  if (arguments.operands.size() > command.most_operands) {
    throw Error("unexpected argument " + quote(arguments.operands[command.most_operands]) +
                "; usage: " + usage(command));
  }
  if (arguments.operands.size() < command.least_operands)
    throw Error("an argument is missing; usage: " + usage(command));
  return arguments;
}

std::string help(const Command& command) {
  std::ostringstream text;
  text << "Usage: " << usage(command) << "\n\n" << command.summary << "\n\n" << describe(command);
  return text.str();
}

}  // namespace tune::cli
