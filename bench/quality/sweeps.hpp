#pragma once

#include <libtune/device/catalogue.hpp>
#include <libtune/measure/measured.hpp>
#include <libtune/spec/read_kernel.hpp>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <set>

namespace tune::bench {

/// A file KERNEL/DEVICE.csv of $TUNE_DATA, with the spec or template named KERNEL.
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

inline Measured load_sweep(const std::filesystem::path& path) {
  const std::string kernel = path.parent_path().filename();
  std::string spec = kernel;
  for (const char* folder : {"/examples/", "/bench/quality/launches/"}) {
    const std::string file = TUNE_SOURCE_DIR + std::string(folder) + kernel + ".toml";
    if (std::filesystem::exists(file)) spec = file;
  }
  const std::string id = path.stem();
  const std::filesystem::path device_file = path.parent_path() / "../devices" / (id + ".toml");
  const Device device = find_device(exists(device_file) ? device_file.string() : id);
  return {kernel, path, device,
          load_measured(read_kernel(spec), device_facts(device), path, [](const std::string&) {})};
}

/// The body of main().
inline int run_on_measured(void (*report)(const std::vector<Measured>&),
                           const std::vector<std::string>& folders = {"measured"}) try {
  namespace fs = std::filesystem;
  const char* root = std::getenv("TUNE_DATA");
  std::vector<Measured> files;
  for (const std::string& folder : folders) {
    if (root == nullptr || !fs::exists(fs::path(root) / folder)) {
      std::cout << "Skipped: TUNE_DATA does not have recorded timings\n";
      return 0;
    }
    const fs::recursive_directory_iterator all(fs::path(root) / folder);
    for (const fs::path& path : std::set<fs::path>(begin(all), end(all))) {
      if (path.extension() == ".csv") files.push_back(load_sweep(path));
    }
  }
  report(files);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

}  // namespace tune::bench
