#pragma once

#include <libtune/api/command.hpp>
#include <libtune/format/document.hpp>

#include <string>
#include <vector>

/// Between the words of a command line and the fields of a request.
namespace tune::cli {

using api::Command;

/// An option, as the command line shows it. A flag that can go either way has two.
struct Switch {
  /// Without the dashes.
  std::string name;
  std::string value{};
  std::string help{};
  char letter = 0;
  /// Null for --format and --help.
  const api::Option* option = nullptr;
  bool turns_on = true;
};

std::vector<Switch> switches_of(const Command& command);

struct CommandLine {
  bool wants_help = false;
  Format format = Format::table;
  Document fields{.kind = Document::Kind::table};
};

CommandLine parse(const Command& command, const std::vector<std::string>& words);
/// A `width` of zero is the usual one.
std::string help(const Command& command, std::size_t width);

}  // namespace tune::cli
