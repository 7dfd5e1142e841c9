#pragma once

#include <libtune/device/catalogue.hpp>
#include <libtune/jobs/measured.hpp>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <set>

namespace tune::bench {

/// $TUNE_DATA/measured/KERNEL/DEVICE.csv, with the example or template named KERNEL.
struct Measured {
  std::string kernel;
  std::string path;
  Device device;
  std::vector<MeasuredProblem> problems;

  [[nodiscard]] bool is_sweep() const { return problems.size() == 1; }
};

inline std::vector<MeasuredProblem> without_work(std::vector<MeasuredProblem> problems) {
  for (MeasuredProblem& problem : problems) problem.kernel.work = {};
  return problems;
}

/// The body of main().
inline int run_on_measured(void (*report)(const std::vector<Measured>&)) try {
  namespace fs = std::filesystem;
  const char* root = std::getenv("TUNE_DATA");
  if (root == nullptr || !fs::exists(fs::path(root) / "measured")) {
    std::cout << "Skipped: TUNE_DATA does not have recorded timings\n";
    return 0;
  }
  const fs::recursive_directory_iterator all(fs::path(root) / "measured");
  std::vector<Measured> files;
  for (const fs::path& path : std::set<fs::path>(begin(all), end(all))) {
    if (path.extension() != ".csv") continue;
    const std::string kernel = path.parent_path().filename();
    const std::string example = TUNE_SOURCE_DIR "/examples/" + kernel + ".toml";
    const Device device = find_device(path.stem());
    files.push_back({kernel, path, device,
                     load_measured(read_kernel(fs::exists(example) ? example : kernel),
                                   device_facts(device), path, [](const std::string&) {})});
  }
  report(files);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

}  // namespace tune::bench
