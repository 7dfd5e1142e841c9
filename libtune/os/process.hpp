#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tune {

struct ProcessResult {
  /// The last MiB of each.
  std::string out{};
  std::string err{};
  /// Empty if it exited with status 0; otherwise "exited with status 3" or the like.
  std::string failure{};
};

/// Runs a program, found on the PATH, with no shell and no input. At the time-out, or at a deferred
/// interrupt, it is killed with all that it has started. Throws if it cannot be started.
ProcessResult run_program(const std::vector<std::string>& arguments, double timeout_s,
                          const std::string& folder = {});

/// The same for several, `at_once` at a time. `done` gets the index of each as it ends.
void run_programs(const std::vector<std::vector<std::string>>& commands, std::size_t at_once,
                  double timeout_s, const std::function<void(std::size_t, ProcessResult)>& done,
                  const std::string& folder = {});

std::optional<std::string> find_program(const std::string& name);

}  // namespace tune
