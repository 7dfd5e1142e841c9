#include <libtune/compile/inspect.hpp>

#include <libtune/compile/detail/toolkit.hpp>
#include <libtune/core/detail/process.hpp>
#include <libtune/core/document.hpp>
#include <libtune/core/file.hpp>
#include <libtune/core/folders.hpp>
#include <libtune/core/limits.hpp>
#include <libtune/core/text.hpp>
#include <libtune/device/catalogue.hpp>

#include <algorithm>
#include <set>

namespace tune {
namespace {

namespace fs = std::filesystem;

// Triton keeps what a cubin cannot say in a file beside it.
void add_triton_metadata(const fs::path& cubin, std::vector<CompiledKernel>& kernels) {
  const std::string path = fs::path(cubin).replace_extension(".json");
  if (!fs::exists(path)) return;
  const Document document = parse_json(read_file(path, limits::spec_file_bytes), path);
  const Field root(document, path);
  if (root.kind() != Document::Kind::table || !root.find("shared") || !root.find("num_warps"))
    return;
  for (CompiledKernel& kernel : kernels) {
    kernel.dynamic_shared_bytes = static_cast<int>(root.at("shared").integer(0, INT32_MAX));
    if (!kernel.required_threads)
      kernel.required_threads = 32 * static_cast<int>(root.at("num_warps").integer(1, 1024));
  }
}

std::vector<CompiledKernel> kernels_in_folder(const fs::path& folder) {
  const fs::recursive_directory_iterator all(folder);
  std::vector<CompiledKernel> kernels;
  for (const fs::path& path : std::set<fs::path>(begin(all), end(all))) {
    if (path.extension() != ".cubin") continue;
    std::vector<CompiledKernel> own = parse_cubin(read_file(path, limits::data_file_bytes), path);
    add_triton_metadata(path, own);
    kernels.insert(kernels.end(), own.begin(), own.end());
  }
  return kernels;
}

std::vector<CompiledKernel> kernels_by_cuobjdump(const std::string& path) {
  constexpr double timeout_s = 600;
  const std::optional<std::string> program = compile::find_toolkit_program("cuobjdump");
  if (!program)
    throw Error({path},
                "reading a fat binary, an object or a library needs cuobjdump, from the CUDA "
                "toolkit, on the PATH");
  const TemporaryFolder folder;
  const ProcessResult run =
      run_program({*program, "-xelf", "all", fs::absolute(path)}, timeout_s, folder.path());
  if (!run.failure.empty())
    throw Error({path}, "cuobjdump " + run.failure + ": " + printable(trim(run.err)));
  return kernels_in_folder(folder.path());
}

std::vector<CompiledKernel> kernels_in(const std::string& path) {
  if (fs::is_directory(path)) return kernels_in_folder(path);
  InputFile file(path);
  const std::string start = file.peek();
  if (!is_cubin(start) && (start.starts_with("\177ELF") || start.starts_with("!<arch>") ||
                           start.starts_with("\x50\xed\x55\xba"))) {
    return kernels_by_cuobjdump(path);
  }
  std::string bytes = file.read_rest(limits::data_file_bytes);
  if (!is_cubin(bytes)) return parse_ptxas_log(bytes, path);
  std::vector<CompiledKernel> kernels = parse_cubin(std::move(bytes), path);
  add_triton_metadata(path, kernels);
  return kernels;
}

// A cubin runs on later minor versions of its own major one.
bool runs_on(const Architecture& built_for, const Architecture& target) {
  const auto major = [](const std::string& name) { return name.substr(0, name.size() - 1); };
  return major(built_for.name) == major(target.name) && built_for.name <= target.name;
}

Inspection inspected(const std::string& file, CompiledKernel kernel, const Device& device,
                     const InspectOptions& options) {
  if (!kernel.dynamic_shared_bytes) kernel.dynamic_shared_bytes = options.dynamic_shared_bytes;
  const char* source = kernel.required_threads ? "required"
                       : options.threads       ? "given"
                       : kernel.max_threads    ? "launch bounds"
                                               : "best";
  int threads =
      kernel.required_threads.value_or(options.threads.value_or(kernel.max_threads.value_or(0)));
  if (threads == 0) {
    threads = best_block_size(device.architecture, kernel.block(0))
                  .value_or(BlockSizeChoice{device.architecture.warp_size})
                  .threads;
  }
  const LaunchReport report = examine(device, {{threads, 1, 1}, kernel.block(threads)});
  return {file, std::move(kernel), source, report};
}

}  // namespace

std::vector<CompiledKernel> read_compiled_kernels(const std::string& path) {
  std::vector<CompiledKernel> kernels = kernels_in(path);
  if (kernels.empty()) {
    throw Error(
        {path},
        "there are no kernels in it; expected cubins, or a log from a build with -Xptxas -v");
  }
  return kernels;
}

std::optional<Cliff> Inspection::nearest_cliff() const {
  std::optional<Cliff> nearest;
  const auto room = [](const Cliff& cliff) {
    return 1 - static_cast<double>(cliff.value) / std::max(cliff.most, 1);
  };
  for (const Cliff& cliff : report.cliffs) {
    if (cliff.resource != "threads" && cliff.resource != "barriers" &&
        (!nearest || room(cliff) < room(*nearest)))
      nearest = cliff;
  }
  return nearest;
}

std::vector<Inspection> inspect(const std::vector<std::string>& paths,
                                const InspectOptions& options) {
  std::vector<Inspection> found;
  std::set<std::string> others;
  for (const std::string& path : paths) {
    for (CompiledKernel& kernel : read_compiled_kernels(path)) {
      Device own;
      try {
        own.architecture = find_architecture(kernel.architecture);
      } catch (const Error& error) {
        if (!options.device) throw Error({path}, error.what());
      }
      if (!options.device || (!own.architecture.name.empty() &&
                              runs_on(own.architecture, options.device->architecture))) {
        found.push_back(inspected(path, std::move(kernel), options.device.value_or(own), options));
      } else {
        others.insert(kernel.architecture);
      }
    }
  }
  if (found.empty() && options.device) {
    throw Error("no kernel is built for " + options.device->architecture.name + ", only for " +
                printable(join({others.begin(), others.end()})));
  }
  return found;
}

}  // namespace tune
