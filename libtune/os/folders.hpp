#pragma once

#include <filesystem>

namespace tune {

/// libtune's folders under the XDG base directories. They may not exist yet. Both throw if neither
/// the XDG variable nor HOME is set.
std::filesystem::path cache_folder();
std::filesystem::path data_folder();

/// A new folder that only this user can enter, removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tune
