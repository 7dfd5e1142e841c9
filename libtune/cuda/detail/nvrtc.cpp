#include <libtune/cuda/detail/nvrtc.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>
#include <libtune/binary/parse.hpp>

#include <algorithm>

namespace tune::compile {

Translation translate(const Nvrtc& nvrtc, const std::string& source, const std::string& file,
                      const std::string& kernel, const std::vector<std::string>& options,
                      const std::map<std::string, std::string>& headers) {
  using Program = void*;
  const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    return nvrtc.library.function<int(Arguments...)>(name)(arguments...);
  };
  Program program = nullptr;
  const auto fetch = [&](const char* get_size, const char* get) {
    std::size_t size = 0;
    call(get_size, program, &size);
    std::string bytes(size, '\0');
    if (size > 0) call(get, program, bytes.data());
    return bytes;
  };
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  call("nvrtcCreateProgram", &program, source.c_str(), file.c_str(),
       static_cast<int>(headers.size()), texts.data(), names.data());
  if (!kernel.empty()) call("nvrtcAddNameExpression", program, kernel.c_str());
  std::vector<const char*> words;
  for (const std::string& option : options) words.push_back(option.c_str());
  const bool compiled =
      call("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data()) == 0;

  Translation result{.log = fetch("nvrtcGetProgramLogSize", "nvrtcGetProgramLog")};
  // An error from ptxas follows a NUL byte.
  std::ranges::replace(result.log, '\0', '\n');
  if (compiled) result.cubin = fetch("nvrtcGetCUBINSize", "nvrtcGetCUBIN");
  const char* symbol = nullptr;
  if (compiled && !kernel.empty() &&
      call("nvrtcGetLoweredName", program, kernel.c_str(), &symbol) == 0)
    result.symbol = symbol;
  call("nvrtcDestroyProgram", &program);
  return result;
}

CompiledKernel kernel_of(const Translation& translation) {
  if (translation.cubin.empty()) {
    constexpr std::size_t most_lines = 3;
    std::vector<std::string> errors = split(translation.log, "\n");
    std::erase_if(errors, [](const std::string& line) {
      return line.find("error") == std::string::npos && line.find("fatal") == std::string::npos;
    });
    errors.resize(std::min(errors.size(), most_lines));
    throw Error(errors.empty() ? "NVRTC gave no cubin: " + quote(translation.log)
                               : printable(join(errors, "; ")));
  }
  std::vector<CompiledKernel> kernels = parse_cubin(translation.cubin, "NVRTC's cubin");
  if (!translation.symbol.empty())
    std::erase_if(kernels, [&](const auto& kernel) { return kernel.symbol != translation.symbol; });
  if (kernels.size() != 1) {
    std::vector<std::string> names;
    for (const CompiledKernel& kernel : kernels) names.push_back(kernel.name());
    throw Error(names.empty()
                    ? "the source has no kernel; a template must be named, with its arguments"
                    : "the source has several kernels, so one must be named: " +
                          printable(join(names)));
  }
  CompiledKernel kernel = kernels[0];
  for (const CompiledKernel& logged : parse_build_log(translation.log, "NVRTC's log")) {
    if (logged.symbol != kernel.symbol) continue;
    kernel.spill_store_bytes = logged.spill_store_bytes;
    kernel.spill_load_bytes = logged.spill_load_bytes;
    kernel.wgmma_serialised = logged.wgmma_serialised;
    kernel.wgmma_cause = logged.wgmma_cause;
  }
  return kernel;
}

}  // namespace tune::compile
