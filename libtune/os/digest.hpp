#pragma once

#include <string>
#include <vector>

namespace tune {

/// The SHA-1, in hexadecimal, of each text after its length and a colon. Stores keep these, so it
/// must not change. For keys, not for secrets.
std::string digest(const std::vector<std::string>& parts);

}  // namespace tune
