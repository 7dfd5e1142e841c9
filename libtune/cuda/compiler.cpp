#include <libtune/cuda/compiler.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/base/version.hpp>
#include <libtune/cuda/detail/worker.hpp>
#include <libtune/cuda/includes.hpp>
#include <libtune/os/cuda_toolkit.hpp>
#include <libtune/os/digest.hpp>
#include <libtune/os/file.hpp>
#include <libtune/os/folders.hpp>
#include <libtune/os/process.hpp>

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <mutex>
#include <utility>

namespace tune {
namespace {

namespace fs = std::filesystem;

// The values of an option, however it is spelled: -Ifolder, -I folder or --include-path=folder.
std::vector<std::string> values_of(const std::vector<std::string>& options,
                                   const std::vector<std::string>& spellings) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < options.size(); ++i) {
    for (const std::string& spelling : spellings) {
      if (!options[i].starts_with(spelling)) continue;
      const std::size_t start = options[i].find_first_not_of("= ", spelling.size());
      if (start != std::string::npos || i + 1 < options.size())
        values.push_back(start != std::string::npos ? options[i].substr(start) : options[i + 1]);
    }
  }
  return values;
}

compile::Nvrtc required_nvrtc() {
  if (auto nvrtc = compile::find_nvrtc()) return std::move(*nvrtc);
  throw Error(
      "compiling needs NVRTC, which was not found; install the CUDA toolkit, or run 'pip install "
      "nvidia-cuda-nvrtc', "
      "or set TUNE_NVRTC to the path of libnvrtc.so");
}

std::vector<std::string> flags_for(const SourceDescription& source,
                                   const Architecture& architecture, const compile::Nvrtc& nvrtc) {
  std::vector<std::string> flags{"--ptxas-options=-v",
                                 "-I" + fs::path(source.file).parent_path().string()};
  if (values_of(source.options, {"-arch", "--gpu-architecture"}).empty())
    flags.push_back("-arch=" + architecture.name);
  for (const std::string& folder : source.include)
    flags.push_back("-I" + fs::absolute(folder).string());
  std::ranges::copy_if(source.options, std::back_inserter(flags),
                       [](const std::string& option) { return !trim(option).empty(); });
  for (const std::string& folder : nvrtc.include_folders) flags.push_back("-I" + folder);
  return flags;
}

// Not -D, which would reach NVRTC's built-in header too: a parameter named T breaks that.
std::vector<std::string> define_lines(const NamedValues& macros) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : macros) {
    const bool* flag = std::get_if<bool>(&value);
    const Value written = flag != nullptr ? Value(std::int64_t{*flag}) : value;
    lines.push_back("#define " + name + " " + printable(to_string(written)));
  }
  return lines;
}

struct NvrtcCompiler {
  using Defines = std::vector<std::string>;

  SourceDescription source;
  NvrtcOptions options;
  compile::Nvrtc nvrtc;
  std::vector<std::string> flags;
  std::mutex mutex{};
  // All that this compiler has made, so that a job sees one version of the source throughout.
  std::map<Defines, Artifact> made{};
  bool notified = false;

  void notify_once(const std::string& why) {
    if (options.notify && !std::exchange(notified, true))
      options.notify("compiles are not cached: " + why);
  }

  [[nodiscard]] compile::Sources sources() const {
    std::vector<std::string> folders = values_of(flags, {"-I", "--include-path"});
    folders.emplace_back(fs::current_path());
    std::vector<fs::path> files{source.file};
    for (const std::string& header : values_of(flags, {"-include", "--pre-include"})) {
      for (const std::string& folder : folders) files.push_back(fs::path(folder) / header);
    }
    return compile::scan_sources(files, folders, nvrtc.include_folders);
  }

  // All that decides the outcome but the macros. Nothing if that cannot be known.
  std::optional<std::string> inputs_digest(const compile::Sources& found) {
    if (found.is_incomplete) {
      notify_once("a header is named through a macro");
      return std::nullopt;
    }
    return digest({version(), nvrtc.identity, found.digest, source.kernel, digest(flags)});
  }

  [[nodiscard]] fs::path cache_file(const std::string& inputs,
                                    const std::vector<std::string>& defines) const {
    return (options.cache_folder ? fs::path(*options.cache_folder) : cache_folder() / "compiles") /
           digest({inputs, digest(defines)});
  }

  std::optional<Artifact> load(const std::string& inputs,
                               const std::vector<std::string>& defines) const try {
    return compile::artifact_of(read_file(cache_file(inputs, defines), limits::spec_file_bytes));
  } catch (const Error&) {
    return std::nullopt;
  }

  void store(const std::string& inputs, const std::vector<std::string>& defines,
             const std::string& report) try {
    const fs::path file = cache_file(inputs, defines);
    fs::create_directories(file.parent_path());
    replace_file(file, report);
  } catch (const std::runtime_error& error) {
    notify_once(error.what());
  }

  void keep(const Defines& defines, Artifact artifact) {
    made[defines] = std::move(artifact);
    if (options.on_progress) options.on_progress(made.size());
  }

  void run_workers(const std::vector<Defines>& wanted, const compile::Sources& found,
                   const std::optional<std::string>& inputs) {
    const TemporaryFolder folder;
    std::vector<std::vector<std::string>> commands;
    for (const Defines& defines : wanted) {
      const std::string job_file = folder.path() / std::to_string(commands.size());
      const std::string text = join(defines, "\n") + "\n#include \"" + source.file + "\"\n";
      replace_file(job_file,
                   compile::job_bytes({nvrtc.file, text, source.kernel, flags, found.marked}));
      commands.emplace_back(options.worker).push_back(job_file);
    }
    const int at_once = options.threads > 0 ? options.threads : tbb::info::default_concurrency();
    run_programs(commands, static_cast<std::size_t>(at_once), options.timeout_s,
                 [&](std::size_t i, const ProcessResult& run) {
                   const std::optional<Artifact> artifact =
                       run.failure.empty() ? compile::artifact_of(run.out) : std::nullopt;
                   // A time-out or a crash may not happen again, and a file may have been saved
                   // meanwhile.
                   if (artifact && inputs && sources().digest == found.digest)
                     store(*inputs, wanted[i], run.out);
                   const std::string cause = run.failure.empty() ? "gave no answer" : run.failure;
                   const std::string said = run.err.empty() ? "" : ": " + quote(trim(run.err));
                   keep(wanted[i],
                        artifact.value_or(Artifact{.failure = "the compiler " + cause + said}));
                 });
  }

  void make(const std::vector<Defines>& wanted) {
    const compile::Sources found = sources();
    const std::optional<std::string> inputs = inputs_digest(found);
    std::vector<Defines> missing;
    for (const Defines& defines : wanted) {
      std::optional<Artifact> cached = inputs ? load(*inputs, defines) : std::nullopt;
      if (cached) {
        cached->from_cache = true;
        keep(defines, *cached);
      } else {
        missing.push_back(defines);
      }
    }
    if (!missing.empty()) run_workers(missing, found, inputs);
  }

  std::vector<Artifact> compile_all(const std::vector<NamedValues>& macros) {
    const std::scoped_lock lock(mutex);
    std::vector<Defines> wanted;
    std::ranges::transform(macros, std::back_inserter(wanted), define_lines);
    std::vector<Defines> unmade = wanted;
    std::erase_if(unmade, [&](const Defines& defines) { return made.contains(defines); });
    if (!unmade.empty()) make(unmade);
    std::vector<Artifact> artifacts;
    for (const Defines& defines : wanted) {
      artifacts.push_back(made.at(defines));
      made.at(defines).from_cache = true;
    }
    return artifacts;
  }
};

}  // namespace

bool can_compile() { return compile::find_nvrtc().has_value(); }

Compiler nvrtc_compiler(const SourceDescription& source, const Architecture& architecture,
                        NvrtcOptions options) {
  if (source.file.empty())
    throw Error("compiling needs the kernel's CUDA file: the key 'file' of [source]");
  if (!same_ignoring_case(source.language, "CUDA"))
    throw Error(source.position, "only CUDA can be compiled, not " + quote(source.language));
  if (!architecture.name.starts_with("sm_"))
    throw Error("NVRTC cannot compile for " + architecture.name);
  if (!fs::is_regular_file(source.file))
    throw Error(source.position, "there is no source file " + quote(source.file));
  SourceDescription absolute = source;
  absolute.file = fs::absolute(source.file).lexically_normal();
  const compile::Nvrtc nvrtc = required_nvrtc();
  const std::shared_ptr<NvrtcCompiler> compiler(new NvrtcCompiler{
      absolute, std::move(options), nvrtc, flags_for(absolute, architecture, nvrtc)});
  return
      [compiler](const std::vector<NamedValues>& macros) { return compiler->compile_all(macros); };
}

}  // namespace tune
