#include <libtune/expr/scope.hpp>
#include <tests/support/support.hpp>

namespace tune::test {
namespace {

std::string listed(const std::string& text) {
  std::string result;
  for (const Value& value : expr::Scope().evaluate_list({text})) result += to_literal(value) + " ";
  return result;
}

std::string fault_in(const std::string& text) {
  return error_of([&] { expr::Scope().evaluate_list({text, {"spec.toml", 7}, "key"}); });
}

std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace

TEST(Scope, BuildsValueLists) {
  EXPECT_EQ(listed("[2**i for i in range(4)]"), "1 2 4 8 ");
  EXPECT_EQ(listed("[1, 2,] + list(range(32, 96+1, 32))"), "1 2 32 64 96 ");
  EXPECT_EQ(listed("[i * j for i in (1, 2) for j in range(5, 0, -2) if j != 3]"), "5 1 10 2 ");
  EXPECT_EQ(listed("['a', \"b'\", 0.5, true] + [0] * 2"), "'a' 'b\\'' 0.5 True 0 0 ");
  EXPECT_EQ(listed("sum(x * x for x in range(4)), len([7]), all(()), any([0, 3])"),
            "14 1 True True ");
  EXPECT_EQ(listed("'fp' in 'fp16', 'a' < 'b', 'a' == 1, {'x': 2, 'y': 4}['y']"),
            "True True False 4 ");
}

TEST(Scope, FaultsNameTheFileTheLineAndTheCause) {
  EXPECT_EQ(fault_in("1 +"), "spec.toml:7: key: in '1 +': the expression ends too soon");
  EXPECT_THAT(fault_in("1 && 2"), HasSubstr("write 'and'"));
  EXPECT_THAT(fault_in("cdv(1, 2)"), HasSubstr("did you mean 'cdiv'"));
  EXPECT_THAT(fault_in("cdiv(1)"), HasSubstr("cannot take 1 arguments"));
  EXPECT_THAT(fault_in("[1 // 0]"), HasSubstr("divides by zero"));
  EXPECT_THAT(fault_in("2 ** 10 ** 10"), HasSubstr("overflows"));
  EXPECT_THAT(fault_in("99999999999999999999"), HasSubstr("not a 64-bit integer"));
  EXPECT_THAT(fault_in("device.sm_count"), HasSubstr("give --device"));
  EXPECT_THAT(fault_in("__import__('os')"), HasSubstr("unknown function"));
}

TEST(Scope, RefusesWhatIsPastTheLimits) {
  EXPECT_THAT(fault_in("range(10**12)"), HasSubstr("limit of 1000000 values"));
  EXPECT_THAT(fault_in("[0] * 10**12"), HasSubstr("limit of 1000000 values"));
  EXPECT_THAT(fault_in("[0 for i in range(9999) for j in range(9999) if 0]"), HasSubstr("steps"));
  for (const char* opener : {"(", "[", "-", "not ", "2**", "1 if 1 else "}) {
    EXPECT_THAT(fault_in(repeated(opener, 50'000) + "1"), HasSubstr("nesting is past the limit"));
  }
  EXPECT_THAT(fault_in("1" + repeated("+1", 50'000)), HasSubstr("nesting is past the limit"));
  EXPECT_EQ(listed(repeated("(", 100) + "1" + repeated(")", 100)), "1 ");
}

TEST(Scope, DefinitionsComeInAnyOrderButNotInCircles) {
  expr::Scope scope;
  scope.define({"area", {"side * side"}});
  scope.define({"side", {"3"}});
  scope.define({"egg", {"hen"}});
  scope.define({"hen", {"egg + 1"}});
  EXPECT_EQ(scope.evaluate({"area"}), Value(9));
  EXPECT_THAT(error_of([&] { scope.evaluate({"egg"}); }), HasSubstr("in terms of itself"));
  EXPECT_THAT(error_of([&] { scope.define({"side", {"4"}}); }), HasSubstr("defined twice"));
}

}  // namespace tune::test
