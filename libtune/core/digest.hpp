#pragma once

#include <string>
#include <vector>

namespace tune {

/// Forty hexadecimal digits that tell one list of texts from any other. For keys, not for secrets.
std::string digest(const std::vector<std::string>& parts);

}  // namespace tune
