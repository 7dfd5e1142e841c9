#include <libtune/core/version.hpp>

namespace tune {

const char* version() { return TUNE_VERSION; }

}  // namespace tune
