#include <libtune/os/text_file.hpp>

#include <libtune/base/error.hpp>

#include <utility>

namespace tune {

std::string TextFile::read() {
  if (!peeked_.empty()) return std::exchange(peeked_, {});
  while (true) {
    const std::string piece = file_.read();
    std::string text = decoder_.decode(piece);
    if (!text.empty() || piece.empty()) return text;
  }
}

const std::string& TextFile::peek() { return peeked_ = read(); }

std::string TextFile::read_rest(std::size_t limit_bytes) {
  return read_pieces([this] { return read(); }, path(), limit_bytes);
}

void require_text(std::string_view text, const std::string& path) {
  if (text.find('\0') != std::string_view::npos)
    throw Error({path}, "the file is not text in UTF-8, or in UTF-16 with a byte-order mark");
}

}  // namespace tune
