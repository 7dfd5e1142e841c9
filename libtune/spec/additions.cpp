#include <libtune/spec/additions.hpp>

#include <algorithm>
#include <filesystem>

namespace tune {
namespace {

// Splits at the commas that are outside all brackets.
std::vector<Expression> parse_sizes(const std::string& text, const char* key) {
  std::vector<Expression> sizes{{.key = key}};
  int depth = 0;
  for (const char c : text) {
    if (c == '(' || c == '[' || c == '{') ++depth;
    if (c == ')' || c == ']' || c == '}') --depth;
    if (c == ',' && depth == 0) {
      sizes.push_back({.key = key});
    } else {
      sizes.back().text.push_back(c);
    }
  }
  return sizes;
}

}  // namespace

void add_to(Kernel& kernel, const SpecAdditions& additions) {
  for (const std::string& definition : additions.parameters) {
    const std::size_t equals = definition.find('=');
    const Parameter parameter =
        parse_parameter(definition.substr(0, equals),
                        equals == std::string::npos ? "1" : definition.substr(equals + 1));
    std::erase_if(kernel.space.parameters,
                  [&](const Parameter& old) { return old.name == parameter.name; });
    kernel.space.parameters.push_back(parameter);
  }
  for (const std::string& text : additions.constraints)
    kernel.space.constraints.push_back({.text = text, .key = "where"});
  if (additions.block) kernel.launch.block = parse_sizes(*additions.block, "block");
  if (additions.grid) kernel.launch.grid = parse_sizes(*additions.grid, "grid");
  if (additions.dynamic_shared_bytes)
    kernel.resources.dynamic_shared_bytes = {.text = *additions.dynamic_shared_bytes,
                                             .key = "shared"};
  SourceDescription& source = kernel.source;
  source.kernel = additions.kernel.value_or(source.kernel);
  source.include.insert(source.include.end(), additions.include.begin(), additions.include.end());
  source.options.insert(source.options.end(), additions.options.begin(), additions.options.end());
}

bool is_cuda_file(const std::string& path) {
  return path.ends_with(".cu") || path.ends_with(".cuh");
}

Kernel read_kernel(const std::string& spec, const SpecAdditions& additions, Sections sections) {
  Kernel kernel;
  if (is_cuda_file(spec)) {
    if (!std::filesystem::is_regular_file(spec)) throw Error({spec}, "there is no such file");
    if (sections == Sections::all && (!additions.block || !additions.grid))
      throw Error(
          {spec},
          "a CUDA file is not a spec, so it needs --block, --grid and -D for each parameter");
    kernel = {.name = std::filesystem::path(spec).stem(), .file = spec, .source = {.file = spec}};
  } else {
    kernel = read_kernel(spec, sections);
  }
  add_to(kernel, additions);
  return kernel;
}

}  // namespace tune
