#include "command_line.hpp"
#include "commands.hpp"

#include <libtune/base/version.hpp>

#include <fmt/format.h>

namespace tune::cli {
namespace {

std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char c : text) escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  return escaped + "\n";
}

}  // namespace

std::string man_page(const Commands& commands) {
  std::string page = fmt::format(
      ".TH TUNE 1 \"\" \"libtune {}\"\n.SH NAME\ntune \\- rank GPU launch configurations without a "
      "GPU\n.SH COMMANDS\n",
      version());
  for (const Command* command : commands) {
    page += ".SS " + roff(fmt::format("tune {} {}", command->name, command->usage));
    page += roff(std::string(command->summary));
    for (const Switch& each : switches_of(*command))
      page += ".TP\n.B " + roff("--" + each.name + " " + each.value) + roff(each.help);
  }
  return page +
         ".SH EXIT STATUS\n0 for an answer, 1 for a negative answer, 2 for bad input or a "
         "failure.\n";
}

std::string bash_completion(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const Command* command : commands) {
    names += fmt::format(" {}", command->name);
    cases += fmt::format("    {}) words='", command->name);
    for (const Switch& each : switches_of(*command)) cases += " --" + each.name;
    cases += "' ;;\n";
  }
  return fmt::format(R"(_tune() {{
  local words=
  [[ $2 == -* ]] && case ${{COMP_WORDS[1]}} in
{}  esac
  ((COMP_CWORD == 1)) && words='{}'
  [[ $3 == --device ]] && words=$("$1" devices --format csv | tail -n +2 | cut -d, -f1)
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _tune tune
)",
                     cases, names);
}

}  // namespace tune::cli
