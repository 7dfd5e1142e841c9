#include <libtune/space/key.hpp>

#include <bit>
#include <ranges>

namespace tune::space {

KeyLayout::KeyLayout(std::span<const Group> groups) {
  for (const Group& group : groups) {
    for (const VariablePtr& variable : group.variables) {
      for (std::size_t p = 0; p < variable->parameters.size(); ++p) {
        std::vector<std::uint32_t> indices = variable->indices[p];
        std::ranges::sort(indices);
        indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
        const std::size_t width = indices.empty() ? 0 : std::bit_width(indices.size() - 1);
        fields.push_back({variable->parameters[p], 0, width, std::move(indices)});
      }
    }
  }
  std::ranges::sort(fields, {}, &Field::parameter);
  for (Field& field : fields | std::views::reverse) {
    field.shift = bits;
    bits += field.bits;
  }
}

std::size_t position_in(const KeyLayout::Field& field, const Wide& key) {
  // Shifting a Wide would copy all of it; a field lies within two of its limbs.
  constexpr std::size_t limb_bits = 8 * sizeof(boost::multiprecision::limb_type);
  const auto limb = [&](std::size_t i) -> std::uint64_t {
    return i < key.backend().size() ? key.backend().limbs()[i] : 0;
  };
  const std::size_t first = field.shift / limb_bits;
  const std::size_t offset = field.shift % limb_bits;
  const std::uint64_t high = offset == 0 ? 0 : limb(first + 1) << (limb_bits - offset);
  return ((limb(first) >> offset) | high) & ((std::uint64_t{1} << field.bits) - 1);
}

}  // namespace tune::space
