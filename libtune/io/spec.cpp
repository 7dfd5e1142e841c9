#include <libtune/io/spec.hpp>

#include <libtune/core/file.hpp>
#include <libtune/core/limits.hpp>
#include <libtune/core/text.hpp>
#include <libtune/io/detail/spec_formats.hpp>

#include <filesystem>

namespace tune {
namespace {

constexpr int most_imports = 8;

Kernel load(const std::string& spec, Sections sections, int imports_left);

Kernel parse(std::string_view text, const std::string& file, Sections sections, int imports_left) {
  // No TOML document starts with a brace.
  const std::size_t first = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  const bool json = (first != std::string_view::npos && text[first] == '{') ||
                    lower_case(file).ends_with(".json");
  const Document document = json ? parse_json(text, file) : parse_toml(text, file);
  const Field root(document, file);
  Kernel kernel{.name = std::filesystem::path(file).stem().string()};
  if (const auto import = json ? std::nullopt : root.find("import")) {
    if (imports_left == 0)
      import->fail("imports go round in a circle, nest too deeply, or are not allowed here");
    const auto path = std::filesystem::path(file).parent_path() / import->text();
    std::error_code ignored;
    if (!exists(path, ignored)) import->fail("there is no file " + quote(path.string()));
    kernel = load(path.string(), sections, imports_left - 1);
  }
  kernel.file = file;
  (json ? io::apply_t1_spec : io::apply_toml_spec)(root, sections, kernel);
  if (kernel.space.parameters.empty()) throw Error({file}, "the spec has no parameters");
  return kernel;
}

Kernel load(const std::string& spec, Sections sections, int imports_left) {
  return parse(read_file(spec, limits::spec_file_bytes), spec, sections, imports_left);
}

}  // namespace

Kernel read_kernel(const std::string& spec, Sections sections) {
  return load(spec, sections, most_imports);
}

Kernel parse_kernel(std::string_view text, const std::string& name) {
  if (text.size() > limits::spec_file_bytes)
    throw Error({name}, "the spec is past the limit on size");
  return parse(text, name, Sections::all, 0);
}

}  // namespace tune
