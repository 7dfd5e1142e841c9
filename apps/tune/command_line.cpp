#include "command_line.hpp"

#include <libtune/api/request.hpp>
#include <libtune/base/text.hpp>

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>

namespace tune::cli {
namespace {

using api::Option;
using api::Place;
using api::Type;

bool takes_several(const Option& option) {
  return option.type == Type::texts || option.type == Type::assignments ||
         (option.place != Place::named && option.place != Place::operand);
}

std::vector<std::string> format_names(const Command& command) {
  constexpr std::array all{"table",  "json",     "csv",   "html", "jsonl",
                           "header", "markdown", "junit", "t4",   "vllm"};
  std::vector<std::string> names;
  for (const Format format : command.formats)
    names.emplace_back(all.at(static_cast<std::size_t>(format)));
  return names;
}

Format format_named(const Command& command, const std::string& name) {
  const std::vector<std::string> names = format_names(command);
  const auto found = std::ranges::find(names, name == "text" ? "table" : lower_case(name));
  if (found == names.end())
    throw Error("--format must be one of " + join(names) + ", not " + quote(name));
  return command.formats[static_cast<std::size_t>(found - names.begin())];
}

std::string usage(const Command& command) {
  return join(split("tune " + std::string(command.name) + " " + std::string(command.usage), " "),
              " ") +
         " [options]";
}

// A switch and its value or, without a switch, an operand.
struct Given {
  const Switch* known = nullptr;
  std::string value{};
};

[[noreturn]] void fail_on_unknown(const std::string& name, const std::vector<Switch>& switches) {
  std::vector<std::string> names;
  for (const Switch& each : switches) names.push_back("--" + each.name);
  throw Error("unknown option " + quote(name) + suggestion(name, names));
}

std::vector<Given> split_words(const std::vector<Switch>& switches,
                               std::vector<std::string> words) {
  // What getopt gives for an operand, and then for each switch by its place.
  constexpr int operand_code = 1;
  constexpr int first_code = 256;
  std::string letters = "-:";
  std::vector<option> table;
  for (const Switch& each : switches) {
    const int code = each.letter != 0 ? each.letter : first_code + static_cast<int>(table.size());
    table.push_back(
        {each.name.c_str(), each.value.empty() ? no_argument : required_argument, nullptr, code});
    if (each.letter != 0)
      letters += fmt::format("{}{}", each.letter, each.value.empty() ? "" : ":");
  }
  table.emplace_back();
  words.insert(words.begin(), "tune");
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());

  std::vector<Given> found;
  for (std::size_t next = 1; next < words.size(); next = static_cast<std::size_t>(optind)) {
    const std::string name = words[next].substr(0, words[next].find('='));
    const int code = getopt_long(static_cast<int>(argv.size()), argv.data(), letters.c_str(),
                                 table.data(), nullptr);
    if (code == -1) break;
    if (code == operand_code) {
      found.push_back({.value = optarg});
      continue;
    }
    // No abbreviations, so that a new option can never change what an old command line means.
    const bool is_long = name.starts_with("--");
    if (is_long && std::ranges::count(switches, name.substr(2), &Switch::name) == 0)
      fail_on_unknown(name, switches);
    if (code == ':') throw Error(printable(name) + " needs a value");
    if (code == '?' && is_long) throw Error(name + " takes no value");
    if (code == '?') fail_on_unknown(name, switches);
    const auto place =
        static_cast<std::size_t>(std::ranges::find(table, code, &option::val) - table.begin());
    found.push_back({&switches[place], optarg != nullptr ? optarg : ""});
  }
  // All that follows "--".
  for (auto rest = static_cast<std::size_t>(optind); rest < words.size(); ++rest)
    found.push_back({.value = words[rest]});
  return found;
}

std::string wrapped(const std::string& text, std::size_t indent, std::size_t width) {
  std::string lines;
  std::size_t column = indent;
  for (const std::string& word : split(text, " ")) {
    if (column > indent && column + 1 + word.size() > width) {
      lines += "\n" + std::string(indent, ' ');
      column = indent;
    }
    const std::string spaced = column > indent ? " " + word : word;
    lines += spaced;
    column += spaced.size();
  }
  return lines;
}

Document scalar_of(Value value) {
  return {.kind = Document::Kind::scalar, .value = std::move(value)};
}

// What is not a number stays text, for the request's checks to name.
Document value_of(const Option& option, const std::string& word) {
  if (option.type == Type::integer || option.type == Type::number)
    return scalar_of(parse_value(word));
  if (option.type != Type::integers) return scalar_of(word);
  Document list{.kind = Document::Kind::list};
  for (const std::string& part : split(word, ",;"))
    list.items.push_back(scalar_of(parse_value(part)));
  return list;
}

void add_value(Document& fields, const Option& option, Document value) {
  auto field = std::ranges::find(fields.items, option.name, &Document::key);
  const bool is_new = field == fields.items.end();
  if (!takes_several(option)) {
    const std::string name = spelling_of(option, api::Interface::command_line);
    if (!is_new)
      throw Error(name + (option.type == Type::flag_either
                              ? " is given more than once, or both ways"
                              : " is given more than once"));
    fields.items.emplace_back(std::move(value)).key = option.name;
    return;
  }
  if (is_new)
    field =
        fields.items.insert(field, {.kind = Document::Kind::list, .key = std::string(option.name)});
  field->items.push_back(std::move(value));
}

void add_operands(const Command& command, const std::vector<std::string>& operands,
                  Document& fields) {
  auto next = operands.begin();
  for (const Option* option : command.options) {
    if (option->place == Place::named || option->place == Place::named_with_several) continue;
    if (option->is_required && next == operands.end())
      throw Error("an argument is missing; usage: " + usage(command));
    while (next != operands.end()) {
      add_value(fields, *option, value_of(*option, *next++));
      if (option->place == Place::operand) break;
    }
  }
  if (next != operands.end())
    throw Error("unexpected argument " + quote(*next) + "; usage: " + usage(command));
}

}  // namespace

std::vector<Switch> switches_of(const Command& command) {
  std::vector<Switch> switches;
  for (const Option* option : command.options) {
    const bool is_operand = option->place == Place::operand || option->place == Place::operands;
    if (is_operand || !reaches(*option, api::Interface::command_line)) continue;
    const std::string name = spelling_of(*option, api::Interface::command_line).substr(2);
    std::string text(option->help);
    if (option->type == Type::flag_on) text = "without this, " + text;
    if (option->place == Place::named && takes_several(*option)) text += "; may be repeated";
    switches.push_back({.name = name,
                        .value = std::string(option->value),
                        .help = text,
                        .letter = option->letter,
                        .option = option,
                        .turns_on = option->type != Type::flag_on});
    if (option->type == Type::flag_either)
      switches.push_back(
          {.name = "no-" + name, .help = "do not", .option = option, .turns_on = false});
  }
  if (const std::vector<std::string> names = format_names(command); !names.empty())
    switches.push_back({.name = "format",
                        .value = "FORMAT",
                        .help = join(names) + " (default: " + names[0] + ")"});
  switches.push_back({.name = "help", .help = "show this help", .letter = 'h'});
  return switches;
}

CommandLine parse(const Command& command, const std::vector<std::string>& words) {
  const std::vector<Switch> switches = switches_of(command);
  const std::vector<Given> found = split_words(switches, words);
  const auto times_given = [&](std::string_view name) {
    return std::ranges::count_if(found, [&](const Given& given) {
      return given.known != nullptr && given.known->name == name;
    });
  };
  if (times_given("help") > 0) return {.wants_help = true};
  if (times_given("format") > 1) throw Error("--format is given more than once");

  CommandLine line;
  std::vector<std::string> operands;
  // The option that takes the operands after it as its own values.
  const Option* open = nullptr;
  for (const auto& [known, value] : found) {
    const Option* named = known != nullptr ? known->option : open;
    open = named != nullptr && named->place == Place::named_with_several ? named : nullptr;
    if (named != nullptr) {
      const bool is_flag = known != nullptr && known->value.empty();
      add_value(line.fields, *named,
                is_flag ? scalar_of(known->turns_on) : value_of(*named, value));
    } else if (known != nullptr) {
      line.format = format_named(command, value);
    } else {
      operands.push_back(value);
    }
  }
  add_operands(command, operands, line.fields);
  return line;
}

std::string help(const Command& command, std::size_t width) {
  constexpr std::size_t name_width = 30;
  std::string text = fmt::format("Usage: {}\n\n{}\n\nOptions:\n", usage(command), command.summary);
  for (const Switch& each : switches_of(command)) {
    const std::string letter = each.letter != 0 ? fmt::format("-{}, ", each.letter) : "";
    const std::string name = fmt::format("  {}--{} {}", letter, each.name, each.value);
    text += fmt::format("{:<{}} {}\n", name, name_width - 1,
                        wrapped(each.help, name_width, width > 0 ? width : 100));
  }
  return text;
}

}  // namespace tune::cli
