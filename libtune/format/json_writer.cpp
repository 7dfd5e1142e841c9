#include <libtune/format/json_writer.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace tune {

void JsonWriter::break_line() {
  out_ << '\n' << std::string(2 * static_cast<std::size_t>(depth_), ' ');
}

void JsonWriter::token(std::string_view text) {
  if (!after_key_ && depth_ > 0) {
    if (!first_) out_ << ',';
    if (depth_ <= broken_depth_) {
      break_line();
    } else if (!first_) {
      out_ << ' ';
    }
  }
  first_ = after_key_ = false;
  out_ << text;
}

void JsonWriter::open(Nest nest) {
  token(nest == Nest::object ? "{" : "[");
  ++depth_;
  first_ = true;
}

void JsonWriter::close(Nest nest) {
  if (depth_-- <= broken_depth_ && !first_) break_line();
  out_ << (nest == Nest::object ? '}' : ']');
  first_ = false;
  if (depth_ == 0) out_ << '\n';
}

void JsonWriter::key(std::string_view name) {
  text(name);
  out_ << ':' << ' ';
  after_key_ = true;
}

void JsonWriter::integer(std::int64_t value) {
  const fmt::format_int digits(value);
  token({digits.data(), digits.size()});
}

void JsonWriter::real(double value) {
  token(std::isfinite(value) ? to_string(Value(value)) : "null");
}

void JsonWriter::text(std::string_view value) {
  // Nearly all text is field names, and building a JSON value for each would dominate the run.
  if (std::ranges::all_of(
          value, [](unsigned char c) { return c >= ' ' && c < 127 && c != '"' && c != '\\'; })) {
    token("\"");
    out_ << value << '"';
  } else {
    token(nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
}

}  // namespace tune
