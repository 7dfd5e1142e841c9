#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace tune {

/// A file, plain or gzipped, read piece by piece.
class InputFile {
 public:
  explicit InputFile(std::string path);

  /// The next piece, which is empty at the end. A gzipped file that was cut short ends early.
  std::string read();
  /// All that is left; see read_file().
  std::string read_rest(std::size_t limit_bytes);
  /// The piece that read() will give.
  const std::string& peek();

 private:
  std::string path_;
  std::shared_ptr<void> handle_;
  std::string peeked_;
};

/// A whole file. Throws once it has passed `limit_bytes`, so an endless one is refused too.
std::string read_file(const std::string& path, std::size_t limit_bytes);

/// Writes a file whole or not at all: a reader, or a crash, sees the old contents or the new.
void replace_file(const std::string& path, std::string_view contents);

/// Throws unless the bytes can be UTF-8 text; UTF-16 and binary files have NUL bytes.
void require_text(std::string_view bytes, const std::string& path);

}  // namespace tune
