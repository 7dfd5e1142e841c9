#include <libtune/space/space.hpp>

#include <libtune/space/detail/unpack.hpp>
#include <libtune/space/network.hpp>
#include <libtune/space/walk.hpp>

#include <fmt/format.h>

namespace tune {
namespace {

using space::KeyLayout;

// Calls visit(keys, size) with every configuration's key, in the generator's order.
template <class Visit>
void walk_keys(const space::Network& network, const KeyLayout& layout, const RunOptions& options,
               Visit visit) {
  using namespace space;
  Monitor monitor(options);
  const Graph& graph = network.scope.graph();
  if (std::ranges::count(network.groups, 0.0, &Group::cartesian) > 0) return;
  with_key_type(layout, [&]<class Key>(const Key&) {
    typename Walk<KeyAlgebra<Key>>::Stored stored;
    Chain chain;
    for (const Group& group : network.groups) {
      Chain part = unfolded(arrange_for_listing(graph, group));
      if (!chain.empty()) tabulate<KeyAlgebra<Key>>(graph, part, layout, monitor, stored);
      if (part[0].variable->rows == 0) return;
      chain.insert(chain.end(), part.begin(), part.end());
    }
    Walk<KeyAlgebra<Key>>(graph, chain, layout, monitor, {}, std::move(stored))
        .run(Order::in_sequence, [&](auto& rows) { visit(rows.elements(), rows.size()); });
  });
}

template <class Key, class Index>
void unpack_column(const KeyLayout::Field& field, const Key* keys, Index* out, std::size_t size) {
  if constexpr (std::same_as<Key, std::uint64_t> && sizeof(Index) == 1) {
    space::unpack_bytes(keys, static_cast<int>(field.shift), (1U << field.bits) - 1, out, size);
    if (field.indices.back() + 1 == field.indices.size()) return;
    const std::uint32_t* indices = field.indices.data();
    for (std::size_t i = 0; i < size; ++i) out[i] = static_cast<Index>(indices[out[i]]);
  } else {
    for (std::size_t i = 0; i < size; ++i) {
      out[i] = static_cast<Index>(field.indices[position_in(field, keys[i])]);
    }
  }
}

IndexList index_list(std::size_t values, std::size_t rows) {
  if (values <= 1 << 8) return std::vector<std::uint8_t>(rows);
  if (values <= 1 << 16) return std::vector<std::uint16_t>(rows);
  return std::vector<std::uint32_t>(rows);
}

}  // namespace

void Space::stream(const std::function<bool(std::span<const std::uint32_t>)>& visit) const {
  struct Enough {};
  const KeyLayout layout(network_->groups);
  std::vector<std::uint32_t> indices(axes().size());
  try {
    walk_keys(*network_, layout, options_, [&](const auto* keys, std::size_t size) {
      for (std::size_t i = 0; i < size; ++i) {
        unpack(layout, keys[i], indices);
        if (!visit(indices)) throw Enough{};
      }
    });
  } catch (const Enough&) {
    return;
  }
}

Listing Space::list() const {
  const Count total = count();
  if (total > limits::listed_rows) {
    throw Error(
        fmt::format("{} configurations are past the limit of {} to hold in memory; stream "
                    "or sample them",
                    to_string(total), limits::listed_rows));
  }
  Listing listing;
  const std::size_t padded = total.to_uint64().value_or(0) + expr::simd_padding;
  for (const Axis& axis : axes()) listing.columns.push_back(index_list(axis.values.size(), padded));
  const KeyLayout layout(network_->groups);
  walk_keys(*network_, layout, options_, [&](const auto* keys, std::size_t size) {
    for (const KeyLayout::Field& field : layout.fields) {
      std::visit([&](auto& column) { unpack_column(field, keys, &column[listing.rows], size); },
                 listing.columns[field.parameter]);
    }
    listing.rows += size;
  });
  for (IndexList& list : listing.columns) {
    std::visit([&](auto& column) { column.resize(listing.rows); }, list);
  }
  return listing;
}

}  // namespace tune
