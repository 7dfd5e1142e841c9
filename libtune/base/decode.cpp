#include <libtune/base/decode.hpp>

#include <libtune/base/error.hpp>

#include <unicode/ucnv.h>

#include <array>

namespace tune {

struct TextDecoder::State {
  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  // ICU's room for what lies between the two converters.
  std::array<UChar, 1024> pivot{};
  UChar* pivot_read = pivot.data();
  UChar* pivot_written = pivot.data();
};

std::string TextDecoder::decode(std::string_view piece) {
  const bool is_end = piece.empty();
  UErrorCode status = U_ZERO_ERROR;
  if (!state_) {
    if (is_end) return "";
    std::int32_t mark_bytes = 0;
    const std::string_view start = piece.substr(0, 8);
    const char* marked = ucnv_detectUnicodeSignature(
        start.data(), static_cast<std::int32_t>(start.size()), &mark_bytes, &status);
    piece.remove_prefix(static_cast<std::size_t>(mark_bytes));
    state_ = std::make_shared<State>();
    state_->from.adoptInstead(ucnv_open(marked != nullptr ? marked : "UTF-8", &status));
    state_->to.adoptInstead(ucnv_open("UTF-8", &status));
  }
  // One byte gives at most the three of U+FFFD, and a few may be left over from the last piece.
  std::string text(3 * piece.size() + 16, '\0');
  char* written = text.data();
  const char* read = is_end ? "" : piece.data();
  State& s = *state_;
  ucnv_convertEx(s.to.getAlias(), s.from.getAlias(), &written, text.data() + text.size(), &read,
                 read + piece.size(), s.pivot.data(), &s.pivot_read, &s.pivot_written,
                 s.pivot.data() + s.pivot.size(), /*reset=*/0, /*flush=*/static_cast<UBool>(is_end),
                 &status);
  if (U_FAILURE(status) != 0)
    throw Error(std::string("cannot decode text: ") + u_errorName(status));
  text.resize(static_cast<std::size_t>(written - text.data()));
  return text;
}

std::string decoded(std::string_view bytes) {
  TextDecoder decoder;
  const std::string text = decoder.decode(bytes);
  return text + decoder.decode({});
}

}  // namespace tune
