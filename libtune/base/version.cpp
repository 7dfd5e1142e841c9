#include <libtune/base/version.hpp>

namespace tune {

const char* version() { return TUNE_VERSION; }

}  // namespace tune
