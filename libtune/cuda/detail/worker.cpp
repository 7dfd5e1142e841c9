#include <libtune/cuda/detail/worker.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/cuda/compiler.hpp>
#include <libtune/cuda/detail/nvrtc.hpp>
#include <libtune/os/digest.hpp>
#include <libtune/os/file.hpp>

#include <nlohmann/json.hpp>

namespace tune {
namespace compile {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerJob, nvrtc_library, source_text, kernel, flags, headers)

namespace {

std::string report_of(const Translation& translation) {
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

}  // namespace

// As CBOR, since the names of files can be any bytes.
std::string job_bytes(const WorkerJob& job) {
  std::string bytes;
  nlohmann::json::to_cbor(job, bytes);
  return bytes;
}

std::optional<Artifact> artifact_of(const std::string& report) {
  const std::string text = report.substr(std::min(report.size(), digest({}).size()));
  if (!report.starts_with(digest({text}))) return std::nullopt;
  const nlohmann::json fields = nlohmann::json::parse(text);
  if (fields.is_string()) return Artifact{.failure = fields};
  if (!fields.is_object()) return std::nullopt;
  const int max_threads = fields.at("max_threads");
  return Artifact{
      CompiledKernel{.symbol = fields.at("symbol"),
                     .architecture = fields.at("architecture"),
                     .registers = fields.at("registers"),
                     .static_shared_bytes = fields.at("static_shared_bytes"),
                     .barriers = fields.at("barriers").get<int>(),
                     .stack_bytes = fields.at("stack_bytes"),
                     .spill_store_bytes = fields.at("spill_store_bytes").get<int>(),
                     .spill_load_bytes = fields.at("spill_load_bytes").get<int>(),
                     .max_threads = max_threads > 0 ? std::optional(max_threads) : std::nullopt,
                     .shows_launch_bounds = true,
                     .wgmma_serialised = fields.at("wgmma_serialised").get<bool>(),
                     .wgmma_cause = fields.at("wgmma_cause")}};
}

}  // namespace compile

std::string run_compile_worker(const std::string& job_file) {
  const auto job = nlohmann::json::from_cbor(read_file(job_file, limits::data_file_bytes))
                       .get<compile::WorkerJob>();
  const std::optional<compile::Nvrtc> nvrtc = compile::open_nvrtc(job.nvrtc_library);
  if (!nvrtc) throw Error("cannot load " + quote(job.nvrtc_library));
  return compile::report_of(
      translate(*nvrtc, job.source_text, "configuration", job.kernel, job.flags, job.headers));
}

}  // namespace tune
