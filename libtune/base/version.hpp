#pragma once

namespace tune {

const char* version();

}  // namespace tune
