#include <libtune/format/packed_values.hpp>

#include <bit>
#include <cmath>

namespace tune {

// A value starts with a count, whose lowest bits are its form. The other bits are the payload.
enum class PackedValues::Form : std::uint8_t {
  flag,           // the payload is 0 or 1
  small_integer,  // the payload is the integer
  tenths,         // the payload is a float's tenths
  millionths,     // the payload is a float's millionths
  known_text,     // the payload is its number
  integer,        // eight bytes follow
  real,           // eight bytes follow
  text,           // as many bytes follow as the payload says
};

namespace {

constexpr int form_bits = 3;
constexpr double million = 1e6;

// A count is stored seven bits to a byte, and the eighth says that more follow.
constexpr int bits_in_a_digit = 7;
constexpr std::uint8_t more_digits = 1 << bits_in_a_digit;

}  // namespace

void PackedValues::add_count(std::uint64_t count) {
  for (; count >= more_digits; count >>= bits_in_a_digit)
    bytes_.push_back(static_cast<std::uint8_t>(count | more_digits));
  bytes_.push_back(static_cast<std::uint8_t>(count));
}

void PackedValues::add_head(Form form, std::uint64_t payload) {
  add_count(payload << form_bits | static_cast<std::uint64_t>(form));
}

void PackedValues::add_word(std::uint64_t word) {
  for (int shift = 0; shift < 64; shift += 8)
    bytes_.push_back(static_cast<std::uint8_t>(word >> shift));
}

void PackedValues::add_real(double real) {
  for (const auto& [form, parts_in_one] :
       {std::pair(Form::tenths, 10.0), {Form::millionths, million}}) {
    const double parts = std::round(real * parts_in_one);
    if (real > 0 && real < million && parts / parts_in_one == real)
      return add_head(form, static_cast<std::uint64_t>(parts));
  }
  add_head(Form::real);
  add_word(std::bit_cast<std::uint64_t>(real));
}

void PackedValues::add_text(const std::string& text) {
  constexpr std::size_t most_known = 1024;
  constexpr std::size_t longest_known_bytes = 64;
  if (const auto known = text_numbers_.find(text); known != text_numbers_.end())
    return add_head(Form::known_text, known->second);
  if (texts_.size() < most_known && text.size() <= longest_known_bytes) {
    add_head(Form::known_text, texts_.size());
    text_numbers_.emplace(text, texts_.size());
    texts_.push_back(text);
    return;
  }
  add_head(Form::text, text.size());
  bytes_.insert(bytes_.end(), text.begin(), text.end());
}

void PackedValues::add_value(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return add_head(Form::flag, *flag ? 1 : 0);
  if (const auto* real = std::get_if<double>(&value)) return add_real(*real);
  if (const auto* text = std::get_if<std::string>(&value)) return add_text(*text);
  const auto bits = static_cast<std::uint64_t>(std::get<std::int64_t>(value));
  if (std::countl_zero(bits) >= form_bits) return add_head(Form::small_integer, bits);
  add_head(Form::integer);
  add_word(bits);
}

PackedValues::Reader::Reader(const PackedValues& packed, std::size_t start)
    : packed_(&packed), next_(packed.bytes_.begin() + static_cast<std::ptrdiff_t>(start)) {}

std::uint64_t PackedValues::Reader::count() {
  std::uint64_t count = 0;
  for (int shift = 0;; shift += bits_in_a_digit) {
    const std::uint64_t digit = *next_++;
    count |= digit % more_digits << shift;
    if (digit < more_digits) return count;
  }
}

std::uint64_t PackedValues::Reader::word() {
  std::uint64_t word = 0;
  for (int shift = 0; shift < 64; shift += 8) word |= std::uint64_t{*next_++} << shift;
  return word;
}

Value PackedValues::Reader::value() {
  const std::uint64_t head = count();
  const std::uint64_t payload = head >> form_bits;
  switch (static_cast<Form>(head % (1 << form_bits))) {
    case Form::flag: return payload != 0;
    case Form::small_integer: return static_cast<std::int64_t>(payload);
    case Form::tenths: return static_cast<double>(payload) / 10;
    case Form::millionths: return static_cast<double>(payload) / million;
    case Form::known_text: return packed_->texts_[payload];
    case Form::integer: return static_cast<std::int64_t>(word());
    case Form::real: return std::bit_cast<double>(word());
    case Form::text: break;
  }
  const auto first = next_;
  next_ += static_cast<std::ptrdiff_t>(payload);
  return std::string(first, next_);
}

}  // namespace tune
