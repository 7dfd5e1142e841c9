#pragma once

#include <libtune/device/device.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The files under data/, compiled in. Each is parsed only when it is asked for.
namespace tune::embedded {

std::vector<std::string> architecture_names();
std::vector<std::string> product_ids();
std::optional<Architecture> architecture(std::string_view name);
std::optional<Device> product(std::string_view id);

}  // namespace tune::embedded
