#pragma once

#include <string_view>

namespace tune {

/// A commented spec that ranks as it stands.
std::string_view starter_spec();

}  // namespace tune
