#pragma once

#include <libtune/format/output.hpp>
#include <libtune/format/record.hpp>

namespace tune {

/// Writes JSON, with a line break after each whole document.
class JsonWriter final : public RecordWriter {
 public:
  /// Members down to `broken_depth` get a line each. Zero puts a whole document on one line.
  explicit JsonWriter(Output& out, int broken_depth = 2) : out_(out), broken_depth_(broken_depth) {}

  void open(Nest nest) override;
  void close(Nest nest) override;
  void key(std::string_view name) override;
  void null() override { token("null"); }
  void boolean(bool value) override { token(value ? "true" : "false"); }
  void integer(std::int64_t value) override;
  void real(double value) override;
  void text(std::string_view value) override;

 private:
  void token(std::string_view text);
  void break_line();

  Output& out_;
  int broken_depth_;
  int depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

/// Whatever RecordWriter::value() takes, or a function of the writer that writes an object's
/// fields, on one line.
template <class T>
std::string json_text(const T& item) {
  Output out;
  JsonWriter writer(out, 0);
  if constexpr (std::invocable<T, RecordWriter&>) {
    writer.value([&] { item(writer); });
  } else {
    writer.value(item);
  }
  std::string text = out.take();
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace tune
