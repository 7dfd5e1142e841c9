#pragma once

#include <libtune/gate/lock.hpp>

#include <string>

namespace tune {

/// TOML, with the entries sorted, and a line for each figure.
std::string to_toml(Lock lock);
Lock read_lock(const std::string& path);

}  // namespace tune
