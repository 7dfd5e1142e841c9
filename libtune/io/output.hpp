#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace tune {

enum class Format : std::uint8_t { table, json, csv, html };

/// Text on its way to a stream, passed on in large pieces.
class Output {
 public:
  explicit Output(std::ostream& stream) : stream_(stream) {}

  Output& operator<<(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= piece_bytes) flush();
    return *this;
  }
  Output& operator<<(char c) {
    buffer_ += c;
    return *this;
  }

  /// Must be called at the end. Throws if the stream has failed, as it does on a full disk.
  void flush();

 private:
  static constexpr std::size_t piece_bytes = 1 << 16;

  std::ostream& stream_;
  std::string buffer_;
};

}  // namespace tune
