#pragma once

#include <libtune/device/device.hpp>

#include <string>
#include <string_view>

namespace tune {

/// From the text of a TOML file, in the form of those under data/. The id is the file's stem unless
/// the file gives one.
Device parse_device(std::string_view text, const std::string& file);
Architecture parse_architecture(std::string_view text, const std::string& file);

Device read_device(const std::string& path);

/// The text of a device file that needs no other, and reads back as the same device.
std::string to_toml(const Device& device);

}  // namespace tune
