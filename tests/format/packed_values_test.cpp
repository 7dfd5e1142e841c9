#include <libtune/format/packed_values.hpp>
#include <tests/support/support.hpp>

#include <cmath>

namespace tune::test {

TEST(PackedValues, EveryValueComesBackAsItWentIn) {
  std::vector<Value> values{true, false, 0.0, 0.1, 0.1 + 0.2, 1e-7, 999999.999999, 1e300, -2.5, ""};
  for (int bit = 0; bit < 63; ++bit) {
    const std::int64_t power = std::int64_t{1} << bit;
    values.insert(values.end(), {power, power - 1, -power});
  }
  values.insert(values.end(), {INT64_MAX, INT64_MIN, std::string(1000, 'x'), std::string(1, '\0')});
  // More texts than are given numbers, each of them twice.
  for (int i = 0; i < 6000; ++i) values.emplace_back("text " + std::to_string(i % 3000));

  PackedValues packed;
  for (const Value& value : values) packed.add_value(value);
  const std::size_t later = packed.size_bytes();
  packed.add_count(UINT64_MAX);
  packed.add_real(-0.0);

  PackedValues::Reader reader(packed);
  for (const Value& value : values) ASSERT_EQ(reader.value(), value);
  PackedValues::Reader from_later(packed, later);
  EXPECT_EQ(from_later.count(), UINT64_MAX);
  EXPECT_TRUE(std::signbit(from_later.real()));
}

}  // namespace tune::test
