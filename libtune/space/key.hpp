#pragma once

#include <libtune/base/assert.hpp>
#include <libtune/base/wide.hpp>
#include <libtune/space/group.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace tune::space {

/// Packs a configuration into one integer, a key, that sorts as its tuple of value indices does.
/// Keys over disjoint parameters combine by adding. A key is a std::uint64_t, or else a Wide.
struct KeyLayout {
  struct Field {
    std::size_t parameter = 0;
    std::size_t shift = 0;
    std::size_t bits = 0;
    /// The value indices still possible, ascending. The field holds a position in this list.
    std::vector<std::uint32_t> indices{};
  };

  explicit KeyLayout(std::span<const Group> groups);

  /// Whether keys, and numbers of configurations, fit in 64 bits.
  [[nodiscard]] bool narrow() const { return bits < 64; }
  [[nodiscard]] const Field& field_of(std::size_t parameter) const {
    return *std::ranges::lower_bound(fields, parameter, {}, &Field::parameter);
  }

  std::vector<Field> fields;  // by ascending parameter
  std::size_t bits = 0;
};

inline std::size_t position_in(const KeyLayout::Field& field, std::uint64_t key) {
  return (key >> field.shift) & ((std::uint64_t{1} << field.bits) - 1);
}
std::size_t position_in(const KeyLayout::Field& field, const Wide& key);

/// Writes the value index of each parameter of the layout, and leaves the others as they are.
template <class Key>
void unpack(const KeyLayout& layout, const Key& key, std::span<std::uint32_t> indices) {
  for (const auto& field : layout.fields) {
    TUNE_ASSERT(field.parameter < indices.size());
    indices[field.parameter] = field.indices[position_in(field, key)];
  }
}

template <class Key>
std::vector<Key> keys_of(const KeyLayout& layout, const Variable& variable) {
  std::vector<Key> keys(variable.rows);
  for (std::size_t p = 0; p < variable.parameters.size(); ++p) {
    const KeyLayout::Field& field = layout.field_of(variable.parameters[p]);
    const bool gapless = field.indices.empty() || field.indices.back() + 1 == field.indices.size();
    for (std::size_t row = 0; row < variable.rows; ++row) {
      const std::uint32_t index = variable.indices[p][row];
      const auto position =
          gapless ? index : std::ranges::lower_bound(field.indices, index) - field.indices.begin();
      keys[row] += static_cast<Key>(position) << field.shift;
    }
  }
  return keys;
}

/// A variable over `parameters`, with a row for each item. `key_of` gives an item's key.
template <class Items, class KeyOf>
VariablePtr variable_of(const KeyLayout& layout, const ParameterSet& parameters, const Items& items,
                        KeyOf key_of) {
  Variable variable{items.size()};
  for (const auto& field : layout.fields) {
    if (!parameters[field.parameter]) continue;
    variable.parameters.push_back(field.parameter);
    auto& column = variable.indices.emplace_back();
    column.reserve(items.size());
    for (const auto& item : items)
      column.push_back(field.indices[position_in(field, key_of(item))]);
  }
  return std::make_shared<const Variable>(std::move(variable));
}

/// Calls `function` with a zero of the narrowest key type that the layout allows.
template <class Function>
auto with_key_type(const KeyLayout& layout, Function function) {
  return layout.narrow() ? function(std::uint64_t{}) : function(Wide{});
}

}  // namespace tune::space
