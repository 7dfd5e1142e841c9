#include <libtune/device/detail/embedded.hpp>

#include <libtune/device/device_file.hpp>

#include <array>
#include <map>
#include <mutex>
#include <span>

namespace tune::embedded {
namespace {

struct File {
  std::string_view name;
  std::string_view text;
};

constexpr auto architecture_files = std::to_array<File>({
#include <architectures.inc>
});
constexpr auto product_files = std::to_array<File>({
#include <products.inc>
});

std::vector<std::string> names_of(std::span<const File> files) {
  std::vector<std::string> names;
  for (const File& file : files) names.emplace_back(file.name);
  return names;
}

template <class Result>
std::optional<Result> parsed(std::span<const File> files, std::string_view name,
                             Result (*parse)(std::string_view, const std::string&)) {
  static std::recursive_mutex mutex;  // one file may be based on another
  static std::map<std::string_view, Result> known;
  const std::scoped_lock lock(mutex);
  for (const File& file : files) {
    if (file.name != name) continue;
    if (!known.contains(name))
      known.emplace(file.name, parse(file.text, std::string(name) + ".toml"));
    return known.at(name);
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> architecture_names() { return names_of(architecture_files); }
std::vector<std::string> product_ids() { return names_of(product_files); }

std::optional<Architecture> architecture(std::string_view name) {
  return parsed(architecture_files, name, parse_architecture);
}

std::optional<Device> product(std::string_view id) {
  return parsed(product_files, id, parse_device);
}

}  // namespace tune::embedded
