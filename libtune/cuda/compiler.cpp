#include <libtune/cuda/compiler.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/base/version.hpp>
#include <libtune/cuda/detail/nvrtc.hpp>
#include <libtune/cuda/includes.hpp>
#include <libtune/os/digest.hpp>
#include <libtune/os/file.hpp>
#include <libtune/os/folders.hpp>
#include <libtune/os/process.hpp>

#include <oneapi/tbb/info.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace tune {
namespace {

namespace fs = std::filesystem;

// What a child process reports, and what the cache keeps.
std::string report_of(const compile::Translation& translation) {
  nlohmann::json report;
  try {
    const CompiledKernel kernel = kernel_of(translation);
    report = {{"symbol", kernel.symbol},
              {"architecture", kernel.architecture},
              {"registers", kernel.registers},
              {"static_shared_bytes", kernel.static_shared_bytes},
              {"barriers", kernel.barriers.value_or(1)},
              {"stack_bytes", kernel.stack_bytes},
              {"spill_store_bytes", kernel.spill_store_bytes.value_or(0)},
              {"spill_load_bytes", kernel.spill_load_bytes.value_or(0)},
              {"max_threads", kernel.block(0).max_threads},
              {"wgmma_serialised", kernel.wgmma_serialised.value_or(false)},
              {"wgmma_cause", kernel.wgmma_cause}};
  } catch (const Error& error) {
    report = error.what();
  }
  const std::string text = report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return digest({text}) + text;
}

// Nothing if the report is damaged.
std::optional<CompileResult> result_of(const std::string& report) {
  const std::string text = report.substr(std::min(report.size(), digest({}).size()));
  if (!report.starts_with(digest({text}))) return std::nullopt;
  const nlohmann::json fields = nlohmann::json::parse(text);
  if (fields.is_string()) return CompileResult{.failure = fields};
  if (!fields.is_object()) return std::nullopt;
  const int max_threads = fields.at("max_threads");
  return CompileResult{
      CompiledKernel{.symbol = fields.at("symbol"),
                     .architecture = fields.at("architecture"),
                     .registers = fields.at("registers"),
                     .static_shared_bytes = fields.at("static_shared_bytes"),
                     .barriers = fields.at("barriers").get<int>(),
                     .stack_bytes = fields.at("stack_bytes"),
                     .spill_store_bytes = fields.at("spill_store_bytes").get<int>(),
                     .spill_load_bytes = fields.at("spill_load_bytes").get<int>(),
                     .max_threads = max_threads > 0 ? std::optional(max_threads) : std::nullopt,
                     .wgmma_serialised = fields.at("wgmma_serialised").get<bool>(),
                     .wgmma_cause = fields.at("wgmma_cause")}};
}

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

}  // namespace

struct Compiler::State {
  SourceDescription source;
  CompileOptions options;
  compile::Nvrtc nvrtc;
  std::vector<std::string> flags{};
  std::size_t done = 0;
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

  std::optional<CompileResult> load(const std::string& inputs,
                                    const std::vector<std::string>& defines) const try {
    return result_of(read_file(cache_file(inputs, defines), limits::spec_file_bytes));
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

  void count_one() {
    ++done;
    if (options.on_progress) options.on_progress(done);
  }
};

bool can_compile() { return compile::find_nvrtc().has_value(); }

Compiler::Compiler(const SourceDescription& source, const Architecture& architecture,
                   CompileOptions options) {
  if (source.file.empty())
    throw Error("compiling needs the kernel's CUDA file: the key 'file' of [source]");
  if (!same_ignoring_case(source.language, "CUDA"))
    throw Error(source.position, "only CUDA can be compiled, not " + quote(source.language));
  if (!architecture.name.starts_with("sm_"))
    throw Error("NVRTC cannot compile for " + architecture.name);
  if (!fs::is_regular_file(source.file))
    throw Error(source.position, "there is no source file " + quote(source.file));
  state_ = std::make_shared<State>(State{source, std::move(options), required_nvrtc()});
  state_->source.file = fs::absolute(source.file).lexically_normal();
  std::vector<std::string>& flags = state_->flags;
  flags = {"--ptxas-options=-v", "-I" + fs::path(state_->source.file).parent_path().string()};
  if (values_of(source.options, {"-arch", "--gpu-architecture"}).empty())
    flags.push_back("-arch=" + architecture.name);
  for (const std::string& folder : source.include)
    flags.push_back("-I" + fs::absolute(folder).string());
  std::ranges::copy_if(source.options, std::back_inserter(flags),
                       [](const std::string& option) { return !trim(option).empty(); });
  for (const std::string& folder : state_->nvrtc.include_folders) flags.push_back("-I" + folder);
}

std::vector<CompileResult> Compiler::compile(const std::vector<NamedValues>& macros) {
  State& s = *state_;
  const compile::Sources sources = s.sources();
  const std::optional<std::string> inputs = s.inputs_digest(sources);
  std::vector<CompileResult> results(macros.size());
  std::vector<std::vector<std::string>> defines(macros.size());
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < macros.size(); ++i) {
    for (const auto& [name, value] : macros[i]) {
      const bool* flag = std::get_if<bool>(&value);
      defines[i].push_back(
          "#define " + name + " " +
          printable(to_string(flag != nullptr ? Value(std::int64_t{*flag}) : value)));
    }
    const std::optional<CompileResult> cached = inputs ? s.load(*inputs, defines[i]) : std::nullopt;
    if (!cached) missing.push_back(i);
    if (cached) results[i] = {cached->kernel, cached->failure, true}, s.count_one();
  }
  const auto translate_one = [&](std::size_t m) {
    // Not -D, which would reach NVRTC's built-in header too: a parameter named T breaks that.
    const std::string text =
        join(defines[missing[m]], "\n") + "\n#include \"" + s.source.file + "\"\n";
    return report_of(
        translate(s.nvrtc, text, "configuration", s.source.kernel, s.flags, sources.marked));
  };
  const int at_once = s.options.threads > 0 ? s.options.threads : tbb::info::default_concurrency();
  run_isolated(
      missing.size(), static_cast<std::size_t>(at_once), s.options.timeout_s, translate_one,
      [&](std::size_t m, const ProcessResult& run) {
        const std::optional<CompileResult> result =
            run.failure.empty() ? result_of(run.out) : std::nullopt;
        results[missing[m]] = result.value_or(CompileResult{
            .failure = "the compiler " + (run.failure.empty() ? "gave no answer" : run.failure)});
        // A time-out or a crash may not happen again, and a file may have been saved meanwhile.
        if (result && inputs && s.sources().digest == sources.digest)
          s.store(*inputs, defines[missing[m]], run.out);
        s.count_one();
      });
  return results;
}

}  // namespace tune
