#include <libtune/cuda/includes.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/os/digest.hpp>
#include <libtune/os/text_file.hpp>

#include <boost/algorithm/string/erase.hpp>

#include <algorithm>
#include <set>

namespace tune::compile {
namespace {

struct Includes {
  std::vector<std::string> names;
  bool through_macro = false;
};

// Errs towards too many: comments and inactive branches count, as does __has_include.
Includes includes_in(std::string text) {
  for (const char* continuation : {"\\\n", "\\\r\n"}) boost::erase_all(text, continuation);
  Includes found;
  for (const std::string& line : split(text, "\r\n")) {
    for (std::size_t at = line.find("include"); at != std::string::npos;
         at = line.find("include", at + 1)) {
      const std::size_t word_end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at);
      const std::size_t open = line.find_first_not_of(" \t(", word_end);
      const std::size_t close =
          open == std::string::npos ? open : line.find_first_of("\">", open + 1);
      if (close != std::string::npos && (line[open] == '"' || line[open] == '<')) {
        found.names.push_back(line.substr(open + 1, close - open - 1));
      } else if (line[0] == '#' &&
                 (line.find_first_not_of("# \t") == at || line.substr(0, at).ends_with("__has_"))) {
        found.through_macro = true;
      }
    }
  }
  return found;
}

}  // namespace

Sources scan_sources(const std::vector<std::filesystem::path>& files,
                     const std::vector<std::string>& include_folders,
                     const std::vector<std::string>& trusted) {
  struct Inclusion {
    std::string name;
    std::filesystem::path file;
  };
  std::vector<Inclusion> open;
  for (const std::filesystem::path& file : files) open.push_back({file, file});
  Sources sources;
  std::vector<std::string> parts;
  std::vector<std::string> contents;
  std::set<std::string> tried;
  std::set<std::string> seen;
  while (!open.empty()) {
    const Inclusion inclusion = open.back();
    const std::filesystem::path& file = inclusion.file;
    open.pop_back();
    std::error_code ignored;
    if (!tried.insert(file).second || !is_regular_file(file, ignored)) continue;
    parts.insert(parts.end(), {file, canonical(file)});
    if (!seen.insert(canonical(file.parent_path()) / file.filename()).second) continue;
    const std::string bytes = read_file(file, limits::data_file_bytes);
    const std::string text = decoded(bytes);
    parts.push_back(digest({bytes}));
    contents.push_back(parts.back());
    // Candidates are taken from the last to the first, so the one that the compiler finds stays.
    if (bytes.substr(0, 1) != text.substr(0, 1)) sources.marked[inclusion.name] = text;

    const Includes includes = includes_in(text);
    const auto holds_file = [&](const std::string& folder) {
      return file.string().starts_with(folder);
    };
    if (includes.through_macro && std::ranges::none_of(trusted, holds_file))
      sources.is_incomplete = true;
    // Every folder's file of that name, so that one that comes to hide another changes the digest.
    for (const std::string& name : includes.names) {
      open.push_back({name, file.parent_path() / name});
      for (const std::string& folder : include_folders)
        open.push_back({name, std::filesystem::path(folder) / name});
    }
  }
  sources.digest = digest(parts);
  sources.contents_digest = digest(contents);
  return sources;
}

}  // namespace tune::compile
