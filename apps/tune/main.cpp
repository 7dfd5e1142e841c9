#include "command.hpp"
#include "terminal.hpp"

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>
#include <libtune/base/version.hpp>
#include <libtune/os/interrupt.hpp>

#include <fmt/format.h>

#include <csignal>
#include <iostream>

namespace tune::cli {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "Usage: tune COMMAND [options]\n\nFinds the few GPU launch configurations worth trying, "
      "without a GPU.\n\n";
  for (const Command& command : commands)
    text += fmt::format("  {:<10} {}\n", command.name, command.summary);
  return text +
         "\n'tune COMMAND --help' lists a command's options.\n"
         "Exit status: 0 for an answer, 1 for a negative answer, 2 for bad input or a failure.\n";
}

Exit run(std::vector<std::string> words, Output& out) {
  const std::vector<Command> commands{rank_command(),    space_command(),     occupancy_command(),
                                      explain_command(), validate_command(),  inspect_command(),
                                      batch_command(),   lock_command(),      check_command(),
                                      compare_command(), search_command(),    serve_command(),
                                      devices_command(), templates_command(), init_command()};
  if (words.empty()) {
    std::cerr << overview(commands);
    return Exit::failure;
  }
  if (words[0] == "help" && words.size() > 1 && (words[1] == "man" || words[1] == "completion")) {
    out << (words[1] == "man" ? man_page(commands) : bash_completion(commands));
    return Exit::answer;
  }
  if (words[0] == "help" && words.size() > 1) words = {words[1], "--help"};
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h" || words[0] == "--version") {
    out << (words[0] == "--version" ? fmt::format("tune {}\n", version()) : overview(commands));
    return Exit::answer;
  }
  std::vector<std::string> names;
  for (const Command& command : commands) {
    names.push_back(command.name);
    if (command.name != words[0]) continue;
    const Arguments arguments = parse(command, {words.begin() + 1, words.end()});
    if (!arguments.has("help")) return command.run(arguments, out);
    out << help(command);
    return Exit::answer;
  }
  throw Error("unknown command " + quote(words[0]) + suggestion(words[0], names));
}

}  // namespace
}  // namespace tune::cli

int main(int argc, char** argv) {
  using namespace tune::cli;
  try {
    tune::Output out(std::cout);
    const Exit exit = run({argv + 1, argv + argc}, out);
    clear_status();
    out.flush();
    // So that a calling script stops too.
    if (const int signal = tune::pending_interrupt()) std::raise(signal);
    return static_cast<int>(exit);
  } catch (const std::bad_alloc&) {
    notice("out of memory");
  } catch (const std::exception& error) {
    notice(error.what());
  }
  return static_cast<int>(Exit::failure);
}
