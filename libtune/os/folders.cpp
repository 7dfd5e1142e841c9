#include <libtune/os/folders.hpp>

#include <libtune/base/error.hpp>

#include <cerrno>
#include <cstdlib>

namespace tune {
namespace {

std::filesystem::path base_folder(const char* variable, const char* under_home) {
  if (const char* base = std::getenv(variable); base != nullptr && base[0] == '/')
    return std::filesystem::path(base) / "libtune";
  if (const char* home = std::getenv("HOME"); home != nullptr && home[0] != 0)
    return std::filesystem::path(home) / under_home / "libtune";
  throw Error(std::string("neither ") + variable + " nor HOME is set");
}

}  // namespace

std::filesystem::path cache_folder() { return base_folder("XDG_CACHE_HOME", ".cache"); }
std::filesystem::path data_folder() { return base_folder("XDG_DATA_HOME", ".local/share"); }

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "libtune-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw Error({name}, "cannot make a folder: " + std::generic_category().message(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tune
