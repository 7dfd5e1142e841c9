#include <libtune/space/config.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>

#include <ostream>

namespace tune {

const Value& Config::operator[](std::string_view parameter) const {
  for (std::size_t i = 0; i < size(); ++i) {
    if (name(i) == parameter) return value(i);
  }
  throw Error("the configuration has no parameter " + quote(parameter));
}

NamedValues Config::named_values() const {
  NamedValues values;
  values.reserve(size());
  for (std::size_t i = 0; i < size(); ++i) values.push_back({name(i), value(i)});
  return values;
}

bool operator==(const Config& a, const Config& b) {
  return a.axes_ == b.axes_ ? a.indices_ == b.indices_ : a.named_values() == b.named_values();
}

std::string to_string(const Config& config) { return to_string(config.named_values()); }

std::ostream& operator<<(std::ostream& out, const Config& config) {
  return out << to_string(config);
}

}  // namespace tune

std::size_t std::hash<tune::Config>::operator()(const tune::Config& config) const {
  std::size_t combined = 0;
  for (std::size_t i = 0; i < config.size(); ++i) {
    combined = combined * 1000003 + std::hash<tune::Value>()(config.value(i));
  }
  return combined;
}
