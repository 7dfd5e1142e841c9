#include <libtune/format/toml_text.hpp>

#include <nlohmann/json.hpp>

namespace tune {

std::string toml_scalar(const Value& value) {
  // JSON's scalars are TOML's too.
  return std::visit(
      [](const auto& scalar) {
        return nlohmann::json(scalar).dump(-1, ' ', false,
                                           nlohmann::json::error_handler_t::replace);
      },
      value);
}

}  // namespace tune
