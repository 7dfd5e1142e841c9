#include <libtune/format/document.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/os/text_file.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace tune {
namespace {

// The parser reports no positions, so its input iterator shows how far it has read.
struct WatchedIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char** cursor;

  reference operator*() const { return **cursor; }
  WatchedIterator& operator++() {
    ++*cursor;
    return *this;
  }
  bool operator==(const WatchedIterator& other) const { return *cursor == *other.cursor; }
};

class Builder {
 public:
  Builder(std::string_view text, const std::string& file, int first_line = 1)
      : file_(file),
        cursor_(text.data()),
        counted_(cursor_),
        end_(cursor_ + text.size()),
        line_(first_line) {}

  Document build(std::size_t record_depth = 0) {
    record_depth_ = record_depth;
    nlohmann::json::sax_parse(WatchedIterator{&cursor_}, WatchedIterator{&end_}, this);
    return std::move(root_);
  }

  [[nodiscard]] bool cut_short() const { return !open_.empty(); }

  bool null() { return add(Document::Kind::null); }
  bool boolean(bool value) { return add(Document::Kind::scalar, value); }
  bool number_integer(std::int64_t value) { return add(Document::Kind::scalar, value); }
  bool number_unsigned(std::uint64_t value) {
    if (value > INT64_MAX) return add(Document::Kind::scalar, static_cast<double>(value));
    return number_integer(static_cast<std::int64_t>(value));
  }
  bool number_float(double value, const std::string& /*text*/) {
    return add(Document::Kind::scalar, value);
  }
  bool string(std::string& value) { return add(Document::Kind::scalar, value); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool key(std::string& name) {
    key_ = name;
    return true;
  }
  bool start_object(std::size_t /*size*/) { return add(Document::Kind::table); }
  bool start_array(std::size_t /*size*/) { return add(Document::Kind::list); }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                   const std::exception& error) {
    if (record_depth_ > 0 && cursor_ == end_ && !open_.empty()) {
      if (open_.size() > record_depth_) open_[record_depth_ - 1]->items.pop_back();
      return false;
    }
    const std::string_view message = error.what();  // "[id] parse error at ...: cause"
    const std::size_t colon = message.find(": ");
    const auto cause = message.substr(colon == std::string_view::npos ? 0 : colon + 2, 200);
    throw Error({file_, line()}, "invalid JSON: " + printable(cause));
  }

 private:
  int line() {
    // The last character read may be the line break that ended a number.
    const char* until = cursor_ > counted_ ? cursor_ - 1 : counted_;
    line_ += static_cast<int>(std::count(counted_, until, '\n'));
    counted_ = until;
    return line_;
  }

  bool add(Document::Kind kind, Value value = {}) {
    Document& node = open_.empty() ? root_ : open_.back()->items.emplace_back();
    node = {
        .kind = kind, .line = line(), .key = std::exchange(key_, {}), .value = std::move(value)};
    if (kind == Document::Kind::list || kind == Document::Kind::table) open_.push_back(&node);
    if (open_.size() > limits::document_depth) {
      throw Error({file_, line_},
                  fmt::format("nesting is past the limit of {}", limits::document_depth));
    }
    return true;
  }

  const std::string& file_;
  const char* cursor_;
  const char* counted_;
  const char* end_;
  int line_;
  std::size_t record_depth_ = 0;
  std::string key_;
  Document root_;
  std::vector<Document*> open_;
};

// Python and Google Benchmark write NaN and Infinity, which JSON lacks. Nothing if there are none.
std::optional<std::string> with_null_for_non_finite(std::string_view text) {
  std::string mended;
  std::size_t copied = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++i;
    if (in_string || (c != 'N' && c != 'I')) continue;
    const std::string_view word = c == 'N' ? "NaN" : "Infinity";
    if (!text.substr(i).starts_with(word)) continue;
    const std::size_t start = i > copied && text[i - 1] == '-' ? i - 1 : i;
    mended += text.substr(copied, start - copied);
    mended += "null";
    copied = i + word.size();
    i = copied - 1;
  }
  if (copied == 0) return std::nullopt;
  return mended += text.substr(copied);
}

}  // namespace

Document parse_json(std::string_view text, const std::string& file, int first_line) {
  require_text(text, file);
  return Builder(text, file, first_line).build();
}

Document parse_json_records(std::string_view text, const std::string& file,
                            std::size_t record_depth, bool& cut_short) {
  require_text(text, file);
  const std::optional<std::string> mended = with_null_for_non_finite(text);
  Builder builder(mended ? *mended : text, file);
  Document document = builder.build(record_depth);
  cut_short = builder.cut_short();
  return document;
}

bool starts_as_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return first != std::string_view::npos && text[first] == '{';
}

}  // namespace tune
