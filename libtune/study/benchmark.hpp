#pragma once

#include <libtune/device/device.hpp>
#include <libtune/spec/columns.hpp>
#include <libtune/spec/kernel.hpp>
#include <libtune/study/worker.hpp>

namespace tune {

/// At spaces, but for those in single or double quotes or after a backslash.
std::vector<std::string> split_command(const std::string& command);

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

}  // namespace tune
