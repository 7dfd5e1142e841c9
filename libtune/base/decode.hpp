#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace tune {

/// Turns bytes into UTF-8, piece by piece. They are UTF-8 unless a byte-order mark says otherwise.
/// The mark is dropped, and a byte that is not valid becomes U+FFFD.
class TextDecoder {
 public:
  /// An empty piece ends the text.
  std::string decode(std::string_view piece);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// The same for bytes that are all at hand.
std::string decoded(std::string_view bytes);

}  // namespace tune
