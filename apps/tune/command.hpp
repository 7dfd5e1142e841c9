#pragma once

#include <libtune/format/output.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tune::cli {

enum class Exit : std::uint8_t { answer = 0, negative = 1, failure = 2 };

struct Option {
  enum class Times : std::uint8_t {
    once,
    repeated,
    several /* repeated, or with several values */
  };

  std::string name;
  /// What its value is called in the help. Empty for a switch.
  std::string value;
  std::string help;
  Times times = Times::once;
  char letter = 0;
};

/// A command line, as text. The accessors throw an Error that names the option.
class Arguments {
 public:
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> options;

  [[nodiscard]] bool has(const std::string& name) const { return options.contains(name); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] std::string required(const std::string& name) const;
  [[nodiscard]] std::optional<int> integer(const std::string& name, int least,
                                           int most = INT32_MAX) const;
  [[nodiscard]] std::optional<double> number(const std::string& name, double least,
                                             double most) const;
};

struct Command {
  std::string name;
  /// As the usage line shows them, and how many there may be.
  std::string operands;
  std::size_t least_operands;
  std::size_t most_operands;
  std::string summary;
  std::vector<Option> options;
  Exit (*run)(const Arguments&, Output&);
};

Arguments parse(const Command& command, const std::vector<std::string>& words);
std::string help(const Command& command);
std::string man_page(const std::vector<Command>& commands);
std::string bash_completion(const std::vector<Command>& commands);

Command rank_command();
Command space_command();
Command occupancy_command();
Command explain_command();
Command validate_command();
Command inspect_command();
Command batch_command();
Command lock_command();
Command check_command();
Command compare_command();
Command search_command();
Command serve_command();
Command templates_command();
Command devices_command();
Command init_command();

}  // namespace tune::cli
