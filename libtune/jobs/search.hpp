#pragma once

#include <libtune/jobs/load.hpp>
#include <libtune/study/studies.hpp>

namespace tune {

/// A study as its worker sees it, in this process or behind a server.
struct StudyLink {
  std::function<Offer()> ask{};
  /// Called every second while a candidate runs. May be empty.
  std::function<void(const NamedValues&)> renew{};
  /// False if another worker has told this configuration first.
  std::function<bool(const Trial&)> tell{};
  std::function<SearchReport()> report{};
};

/// The studies and the store must outlive it.
StudyLink link_to(Studies& studies, Store& store, std::int64_t study);
/// A request that sets a search of this kernel up.
std::string definition_of(const Kernel& kernel, const Device& device);

/// At spaces, but for those in single or double quotes or after a backslash.
std::vector<std::string> split_command(const std::string& command);

using Measure = std::function<Trial(const NamedValues&)>;

/// Runs a command in which each {name} stands for a parameter or a problem value. No shell is
/// involved, and values that the kernel does not allow are an error.
Measure command_measure(std::vector<std::string> words, const Kernel& kernel, const Device& device,
                        double timeout_s);

/// Takes times from a recorded run, and narrows the kernel to its configurations.
Measure replay_measure(const std::string& path, Kernel& kernel, const Device& device,
                       const Notify& notify);

/// A run for each problem of a recorded file.
std::vector<std::vector<Trial>> recorded_runs(const std::string& path, const Kernel& kernel,
                                              const Device& device, const Notify& notify);
/// The latest studies of this kernel in which something ran.
std::vector<std::vector<Trial>> stored_runs(Store& store, const std::string& kernel);

/// Equal for searches of one space, problem and device that have the same label.
std::string study_identity(const Kernel& kernel, const Device& device, const std::string& label);

/// Measures candidates until the study is finished, and calls `on_trial` once each is stored.
/// Throws if its first `most_failures` all fail and nothing else has run.
SearchReport work_on(const StudyLink& link, const Measure& measure, std::size_t most_failures,
                     const std::function<void(const Trial&)>& on_trial);

}  // namespace tune
