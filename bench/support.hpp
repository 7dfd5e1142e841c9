#pragma once

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

namespace tune::bench {

/// The files of these published spaces in $TUNE_DATA. Without them, the benchmark is skipped.
std::vector<std::string> published_spaces(benchmark::State& state,
                                          const std::vector<std::string>& names);

/// The eight spaces on which Kernel Tuner's construction time is published.
std::vector<std::string> eight_spaces(benchmark::State& state);

/// Runs bench/peers.py with the Python in $TUNE_PYTHON, and takes the seconds that it prints as the
/// time of one iteration, so that starting the interpreter is not counted.
void time_peer(benchmark::State& state, const std::string& peer,
               const std::vector<std::string>& files);

}  // namespace tune::bench
