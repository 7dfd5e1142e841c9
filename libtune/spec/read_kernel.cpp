#include <libtune/spec/read_kernel.hpp>

#include <libtune/base/embedded_file.hpp>
#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/os/text_file.hpp>
#include <libtune/spec/detail/spec_formats.hpp>
#include <libtune/spec/kernel_record.hpp>

#include <algorithm>
#include <array>
#include <filesystem>

namespace tune {
namespace {

constexpr int most_imports = 8;

constexpr auto template_files = std::to_array<EmbeddedFile>({
#include <templates.inc>
});

// A file of the same name comes first, so that a new template never changes an old command.
const EmbeddedFile* as_template(const std::string& name, const std::filesystem::path& path) {
  std::error_code ignored;
  const auto* found = std::ranges::find(template_files, name, &EmbeddedFile::name);
  return found == template_files.end() || is_regular_file(path, ignored) ? nullptr : found;
}

Kernel load(const std::string& spec, Sections sections, int imports_left);
Kernel parse(std::string_view text, const std::string& file, Sections sections, int imports_left);

// Text that is not from a file can import templates, but no files.
Kernel interpret(const Field& root, const std::string& file, bool t1, Sections sections,
                 int imports_left) {
  Kernel kernel{.name = std::filesystem::path(file).stem().string()};
  if (const auto import = t1 ? std::nullopt : root.find("import")) {
    const auto path =
        imports_left > 0 ? std::filesystem::path(file).parent_path() / import->text() : "";
    std::error_code ignored;
    if (const EmbeddedFile* base = as_template(import->text(), path)) {
      kernel = parse(base->text, "template " + import->text(), sections, 0);
    } else if (imports_left == 0) {
      import->fail("imports go round in a circle, nest too deeply, or are not allowed here");
    } else if (!exists(path, ignored)) {
      import->fail("there is no file " + quote(path.string()) + ", and no such template");
    } else {
      kernel = load(path.string(), sections, imports_left - 1);
    }
  }
  kernel.file = file;
  const auto apply_spec = t1 ? io::apply_t1_spec : io::apply_toml_spec;
  apply_spec(root, sections, kernel);
  return kernel;
}

Kernel parse(std::string_view text, const std::string& file, Sections sections, int imports_left) {
  const bool json = starts_as_json(text) || lower_case(file).ends_with(".json");
  const Document document = json ? parse_json(text, file) : parse_toml(text, file);
  return interpret(Field(document, file), file, json, sections, imports_left);
}

Kernel load(const std::string& spec, Sections sections, int imports_left) {
  return parse(read_text_file(spec, limits::spec_file_bytes), spec, sections, imports_left);
}

Kernel checked(Kernel kernel) {
  if (kernel.space.parameters.empty()) throw Error({kernel.file}, "the spec has no parameters");
  const NamedValues& problem = kernel.space.problem;
  for (const AllowedValues& rule : kernel.space.allowed) {
    if (find_value(problem, rule.name) != nullptr) continue;
    throw Error({kernel.file}, "[allowed] has " + quote(rule.name) +
                                   ", which is not a problem value" +
                                   suggestion(rule.name, names_of(problem)));
  }
  return kernel;
}

}  // namespace

std::vector<std::string> template_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : template_files) {
    if (!file.name.starts_with('_')) names.emplace_back(file.name);
  }
  return names;
}

std::string_view template_text(const std::string& name) {
  if (const EmbeddedFile* found = as_template(name, "")) return found->text;
  throw Error("unknown template " + quote(name) + suggestion(name, template_names()));
}

Kernel read_template(const std::string& name) {
  return checked(parse(template_text(name), "template " + name, Sections::all, 0));
}

Kernel read_kernel(const std::string& spec, Sections sections) {
  if (as_template(spec, spec) != nullptr) return read_template(spec);
  std::error_code ignored;
  if (spec.find_first_of("./") == std::string::npos && !std::filesystem::exists(spec, ignored)) {
    throw Error("there is no file or template " + quote(spec) + suggestion(spec, template_names()));
  }
  return checked(load(spec, sections, most_imports));
}

Kernel kernel_from(const Field& spec) {
  return checked(interpret(spec, "spec", false, Sections::all, 0));
}

Rows rows_from(const Field& rows) {
  Rows read;
  const bool by_column = rows.kind() == Document::Kind::table;
  const std::vector<Field> items = by_column ? std::vector{rows} : rows.items();
  if (items.empty() || items[0].entries().empty()) rows.fail("there are no rows");
  for (const Field& column : items[0].entries()) {
    read.names.push_back(column.key());
    read.columns.push_back(by_column ? column.values() : std::vector<Value>());
    if (read.columns.back().size() != read.columns[0].size())
      column.fail("the columns differ in length");
  }
  for (std::size_t row = 0; row < items.size() && !by_column; ++row) {
    items[row].allow_only(read.names);
    for (std::size_t c = 0; c < read.names.size(); ++c)
      read.columns[c].push_back(items[row].at(read.names[c]).value());
  }
  return read;
}

Kernel parse_kernel(std::string_view text, const std::string& name) {
  if (text.size() > limits::spec_file_bytes)
    throw Error({name}, "the spec is past the limit on size");
  return checked(parse(text, name, Sections::all, 0));
}

}  // namespace tune
