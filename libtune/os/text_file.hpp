#pragma once

#include <libtune/base/decode.hpp>
#include <libtune/os/file.hpp>

#include <string>
#include <string_view>

namespace tune {

/// A text file, plain or gzipped, as UTF-8.
class TextFile {
 public:
  explicit TextFile(const std::string& path) : TextFile(InputFile(path)) {}
  explicit TextFile(InputFile file) : file_(std::move(file)) {}

  /// The next piece, which is empty at the end.
  std::string read();
  /// The piece that read() will give.
  const std::string& peek();
  /// All that is left. Throws once it has passed `limit_bytes`.
  std::string read_rest(std::size_t limit_bytes);

  [[nodiscard]] const std::string& path() const { return file_.path(); }

 private:
  InputFile file_;
  TextDecoder decoder_;
  std::string peeked_;
};

inline std::string read_text_file(const std::string& path, std::size_t limit_bytes) {
  return TextFile(path).read_rest(limit_bytes);
}

/// Throws if the text has NUL characters, as binary files and UTF-16 without its mark do.
void require_text(std::string_view text, const std::string& path);

}  // namespace tune
