#include <libtune/base/count.hpp>
#include <tests/support/support.hpp>

namespace tune::test {

TEST(Count, CarriesPast64Bits) {
  const Count most = UINT64_MAX;
  EXPECT_EQ(to_string(most + 1), "18446744073709551616");
  EXPECT_EQ(to_string(most * most * most),
            "6277101735386680762814942322444851025767571854389858533375");
  EXPECT_EQ((most + 1).to_uint64(), std::nullopt);
  EXPECT_EQ(most + 1 - 1, most);
  EXPECT_LT(most, most + 1);
}

TEST(Count, ParsesDecimalDigitsOnly) {
  EXPECT_EQ(Count::parse("010"), 10);
  EXPECT_THAT(error_of([] { Count::parse("-1"); }), HasSubstr("not a whole number"));
}

}  // namespace tune::test
