#pragma once

#include <libtune/base/count.hpp>
#include <libtune/base/value.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string_view>

namespace tune {

/// A field that is null unless `known`.
template <class T>
std::optional<T> when(bool known, T item) {
  return known ? std::optional<T>(std::move(item)) : std::nullopt;
}

/// Receives a result as nested names and values. Each kind of result is written to one of these by
/// one function, so that every format and interface has the same fields.
class RecordWriter {
 public:
  enum class Nest : std::uint8_t { object, list };

  RecordWriter() = default;
  RecordWriter(const RecordWriter&) = delete;
  RecordWriter& operator=(const RecordWriter&) = delete;
  virtual ~RecordWriter() = default;

  virtual void open(Nest nest) = 0;
  virtual void close(Nest nest) = 0;
  virtual void key(std::string_view name) = 0;
  virtual void null() = 0;
  virtual void boolean(bool value) = 0;
  virtual void integer(std::int64_t value) = 0;
  virtual void real(double value) = 0;
  virtual void text(std::string_view value) = 0;

  /// A scalar; a count, as decimal text; an optional; a range; or a function that writes the fields
  /// of an object.
  template <class T>
  void value(const T& item) {
    if constexpr (std::same_as<T, bool>) {
      boolean(item);
    } else if constexpr (std::integral<T>) {
      integer(static_cast<std::int64_t>(item));
    } else if constexpr (std::floating_point<T>) {
      real(item);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      text(item);
    } else if constexpr (std::same_as<T, Value>) {
      std::visit([this](const auto& alternative) { this->value(alternative); }, item);
    } else if constexpr (std::same_as<T, NamedValues>) {
      value([&] {
        for (const NamedValue& entry : item) field(entry.name, entry.value);
      });
    } else if constexpr (requires { item.has_value(); }) {
      if (item.has_value()) {
        value(*item);
      } else {
        null();
      }
    } else if constexpr (std::invocable<T>) {
      open(Nest::object);
      item();
      close(Nest::object);
    } else if constexpr (std::ranges::range<T>) {
      open(Nest::list);
      for (const auto& element : item) value(element);
      close(Nest::list);
    } else {
      text(to_string(item));
    }
  }

  template <class T>
  void field(std::string_view name, const T& item) {
    key(name);
    value(item);
  }

  /// A list of objects; `write_fields` takes one item.
  template <class Items, class WriteFields>
  void objects(std::string_view name, const Items& items, WriteFields write_fields) {
    key(name);
    open(Nest::list);
    for (const auto& item : items) value([&] { write_fields(item); });
    close(Nest::list);
  }
};

}  // namespace tune
