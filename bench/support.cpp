#include "support.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace tune::bench {

std::vector<std::string> published_spaces(benchmark::State& state,
                                          const std::vector<std::string>& names) {
  const char* root = std::getenv("TUNE_DATA");
  std::vector<std::string> files;
  for (const std::string& name : names) {
    files.push_back(fmt::format("{}/spaces/{}.json", root != nullptr ? root : "", name));
    if (std::filesystem::exists(files.back())) continue;
    state.SkipWithError("TUNE_DATA does not have the published spaces");
    return {};
  }
  return files;
}

std::vector<std::string> eight_spaces(benchmark::State& state) {
  return published_spaces(state, {"dedispersion", "expdist", "hotspot", "gemm", "microhh",
                                  "atf_prl_2", "atf_prl_4", "atf_prl_8"});
}

void time_peer(benchmark::State& state, const std::string& peer,
               const std::vector<std::string>& files) {
  const std::string command =
      fmt::format("\"${{TUNE_PYTHON:-python3}}\" -W ignore '{}/bench/peers.py' {} '{}'",
                  TUNE_SOURCE_DIR, peer, fmt::join(files, "' '"));
  for ([[maybe_unused]] auto iteration : state) {
    std::array<char, 64> seconds{};
    FILE* output = popen(command.c_str(), "r");
    const bool answered = std::fgets(seconds.data(), seconds.size(), output) != nullptr;
    if (pclose(output) != 0 || !answered) return state.SkipWithError("the peer did not run");
    state.SetIterationTime(std::stod(seconds.data()));
  }
}

}  // namespace tune::bench
