#include <libtune/device/catalogue.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>
#include <libtune/device/detail/embedded.hpp>
#include <libtune/device/detect.hpp>
#include <libtune/device/device_file.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <tuple>

namespace tune {
namespace {

// Letters and digits in lower case, without the words that drivers add and people leave out.
std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](unsigned char c) { return std::isalnum(c) == 0; });
  for (const std::string_view word : {"nvidia", "geforce", "tesla", "amd", "instinct", "radeon"}) {
    if (plain.starts_with(word)) plain.erase(0, word.size());
  }
  return plain;
}

// The catalogue's spelling of a capability, or nothing if the text is not one.
std::optional<std::string> capability_name(std::string_view text) {
  std::string name = lower_case(trim(text));
  if (name.starts_with("gfx")) return name.substr(0, name.find(':'));
  const std::size_t digit = std::min(name.find_first_of("0123456789"), name.size());
  const std::string prefix = plain_name(name.substr(0, digit));
  const bool dotted = name.find('.') != std::string::npos;
  if (prefix != "sm" && prefix != "compute" && prefix != "cc" && !(digit == 0 && dotted))
    return std::nullopt;
  name.erase(0, digit);
  std::erase(name, '.');
  if (name.ends_with('a') || name.ends_with('f')) name.pop_back();
  return "sm_" + name;
}

// Whether an id starts with these whole words, as "h100-pcie" does with "h100", and "l40s" does not
// with "l40".
bool is_of_family(const std::string& id, const std::string& plain) {
  for (std::size_t dash = id.find('-'); dash != std::string::npos; dash = id.find('-', dash + 1)) {
    if (plain_name(id.substr(0, dash)) == plain) return true;
  }
  return false;
}

std::string advice_for_unlisted(const std::optional<Device>& alike) {
  const std::string capability =
      alike ? fmt::format(" ({} has {})", alike->id, alike->architecture.name) : ", such as sm_89,";
  return "; for a part that 'tune devices' does not list, give its capability" + capability +
         " and --sm-count, or a device file";
}

auto age(const Architecture& architecture) {
  const std::string& name = architecture.name;
  return std::tuple(name.starts_with("gfx"), std::min(name.find('-'), name.size()), name);
}

}  // namespace

std::vector<Architecture> architectures() {
  std::vector<Architecture> all;
  for (const std::string& name : embedded::architecture_names())
    all.push_back(find_architecture(name));
  std::ranges::sort(all, {}, age);
  return all;
}

std::vector<Device> products() {
  std::vector<Device> all;
  for (const std::string& id : embedded::product_ids()) all.push_back(find_product(id));
  std::ranges::stable_sort(all, {}, [](const Device& device) { return age(device.architecture); });
  return all;
}

Architecture find_architecture(const std::string& capability) {
  if (auto found = embedded::architecture(capability_name(capability).value_or("")))
    return std::move(*found);
  std::vector<std::string> known;
  for (const Architecture& architecture : architectures()) known.push_back(architecture.name);
  throw Error("unknown capability " + quote(capability) + "; known: " + join(known));
}

Device find_product(const std::string& name) {
  if (auto exact = embedded::product(name)) return std::move(*exact);
  const std::string plain = plain_name(name);
  std::vector<std::string> family;
  std::optional<Device> alike;
  for (const Device& device : products()) {
    const bool has_name = std::ranges::count(device.driver_names, plain, plain_name) > 0;
    if (plain_name(device.id) == plain || (has_name && !device.driver_name_is_shared))
      return device;
    if (is_of_family(device.id, plain) || has_name) family.push_back(device.id);
    if (has_name || (!alike && plain.size() >= 3 && plain_name(device.id).starts_with(plain)))
      alike = device;
  }
  if (family.size() > 1)
    throw Error("the device " + quote(name) + " is ambiguous; name one of " + join(family));
  if (alike && std::ranges::count(alike->driver_names, plain, plain_name) > 0) {
    throw Error(fmt::format("several products report the name {}, and the catalogue has only {}{}",
                            quote(name), alike->id, advice_for_unlisted(alike)));
  }
  std::vector<std::string> near = near_matches(plain, embedded::product_ids());
  near.resize(alike ? 0 : std::min<std::size_t>(near.size(), 5));
  throw Error("unknown device " + quote(name) +
              (near.empty() ? "" : "; names like it: " + join(near)) + advice_for_unlisted(alike));
}

bool names_outside_catalogue(const std::string& name) {
  return name == "auto" || lower_case(name).ends_with(".toml") || name.starts_with('/') ||
         name.starts_with("./");
}

Device find_device(const std::string& name) {
  if (!names_outside_catalogue(name)) return find_in_catalogue(name);
  return name == "auto" ? detect_devices().front() : read_device(name);
}

Device find_in_catalogue(const std::string& name) {
  if (!capability_name(name)) return find_product(name);
  Device device{.architecture = find_architecture(name)};
  for (const Device& product : products()) {
    if (!product.is_reference || product.architecture != device.architecture) continue;
    device = product;
    device.reference_part = product.id;
    device.driver_names.clear();
    device.is_reference = false;
  }
  device.id = device.architecture.name;
  return device;
}

}  // namespace tune
