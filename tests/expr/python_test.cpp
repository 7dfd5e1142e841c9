#include <libtune/base/text.hpp>
#include <libtune/expr/routine.hpp>
#include <libtune/expr/scope.hpp>
#include <tests/support/support.hpp>

#include <fmt/format.h>

#include <cmath>
#include <sstream>

namespace tune::test {
namespace {

std::string random_expression(Random& random, int depth) {
  if (depth == 0 || random.chance(0.1)) {
    if (random.chance(0.7)) return random.pick({"a", "b", "c"});
    return random.pick({"0", "1", "2", "3", "7", "0x20", "1_000", "0.5", "2.0", "1e3", ".1", "True",
                        "4611686018427387904"});
  }
  const std::string x = random_expression(random, depth - 1);
  const std::string y = random_expression(random, depth - 1);
  const std::string z = random_expression(random, depth - 1);
  // Some have no brackets, so that precedence is tested too.
  const char* form = random.pick({"{0} + {1}",
                                  "{0} - {1}",
                                  "{0} * {1}",
                                  "{0} / {1}",
                                  "{0} // {1}",
                                  "{0} % {1}",
                                  "({0} + {1})",
                                  "({0} - {1})",
                                  "({0}) * ({1})",
                                  "({0}) % ({1})",
                                  "({0}) // ({1})",
                                  "({0}) / ({1})",
                                  "-{0}",
                                  "~{0}",
                                  "(not {0})",
                                  "({0} < {1})",
                                  "({0} >= {1})",
                                  "({0} == {1})",
                                  "({0} != {1})",
                                  "({0} <= {1} > {2})",
                                  "({0} and {1})",
                                  "({0} or {1} and {2})",
                                  "({0} if {1} else {2})",
                                  "({0} & {1} | {2})",
                                  "({0} ^ {1})",
                                  "(({0}) << ({1}) % 70)",
                                  "({0} >> {1})",
                                  "(({0}) ** (({1}) % 7 - 2))",
                                  "(-2 ** (({0}) % 5))",
                                  "min({0}, {1})",
                                  "max({0}, {1}, {2})",
                                  "abs({0})",
                                  "int({0})",
                                  "float({0})",
                                  "round({0})",
                                  "math.ceil({0})",
                                  "math.floor({0})",
                                  "math.sqrt({0})",
                                  "math.log2({0})",
                                  "math.gcd({0}, {1})",
                                  "cdiv({0}, {1})",
                                  "round_up({0}, {1})",
                                  "next_pow2({0})",
                                  "({0} in [{1}, {2}, 2])",
                                  "({0} not in (1, 2))",
                                  "[{0}, {1}, 5][{2}]",
                                  "{{1: {0}, 2: {1}}}[{2}]",
                                  "bool({0})"});
  return fmt::format(fmt::runtime(form), x, y, z);
}

void expect_pythons_results(const std::string& lists, std::uint64_t seed) {
  Random random(seed);
  std::vector<std::string> texts(500);
  for (std::string& text : texts) text = random_expression(random, random.between(1, 3));
  write_file("input", lists + "\n" + join(texts, "\n") + "\n");
  const Finished python =
      shell("python3 -W ignore " + source_path("tests/expr/python_eval.py") + " < input");
  ASSERT_EQ(python.status, 0) << python.err;

  expr::Scope scope;
  std::array<std::vector<std::uint32_t>, 3> indices;
  std::array<std::uint32_t, 3> sizes{};
  for (std::size_t p = 0; p < 3; ++p) {
    auto values = std::make_shared<const std::vector<Value>>(
        scope.evaluate_list({fmt::format("{}[{}]", lists, p)}));
    sizes[p] = static_cast<std::uint32_t>(values->size());
    scope.declare({"abc"[p]}, {});
    scope.bind({"abc"[p]}, scope.graph().parameter(p, values));
  }
  for (std::uint32_t i = 0; i < sizes[0] * sizes[1] * sizes[2]; ++i) {
    indices[0].push_back(i / sizes[2] / sizes[1]);
    indices[1].push_back(i / sizes[2] % sizes[1]);
    indices[2].push_back(i % sizes[2]);
  }
  const std::array<expr::IndexColumn, 3> columns{
      {{0, indices[0]}, {1, indices[1]}, {2, indices[2]}}};

  std::istringstream answers(python.out);
  for (const std::string& text : texts) {
    SCOPED_TRACE(text);
    expr::Scope own = scope;
    const expr::NodeId node = own.compile({text});
    const expr::NodeId lane = own.graph().apply(expr::Op::to_float, node);
    std::vector<double> expected_lanes;
    for (std::size_t row = 0; row < indices[0].size(); ++row) {
      std::string answer;
      ASSERT_TRUE(answers >> answer);
      expr::Scalar ours =
          own.graph().evaluate(node, std::array{indices[0][row], indices[1][row], indices[2][row]});
      if (const bool* flag = std::get_if<bool>(&ours.value)) ours.value = std::int64_t{*flag};
      ASSERT_EQ(ours.failed() ? Value("fails") : ours.value, parse_value(answer)) << "row " << row;
      expected_lanes.push_back(to_number(parse_value(answer)).value_or(NAN));
    }
    for_each_vector_target([&] {
      const auto lanes =
          expr::evaluate_columns(own.graph(), {&lane, 1}, columns, expected_lanes.size())[0];
      for (std::size_t row = 0; row < lanes.size(); ++row) {
        ASSERT_TRUE(std::isnan(lanes[row]) ? std::isnan(expected_lanes[row])
                                           : lanes[row] == expected_lanes[row])
            << "row " << row << ": " << lanes[row] << " for " << expected_lanes[row];
      }
    });
  }
}

}  // namespace

TEST(Python, PositiveIntegers) {
  expect_pythons_results("[[1, 2, 3, 8, 1024], [1, 2, 7, 32], [2, 5, 96]]", 1);
}

TEST(Python, SignedIntegersAndZero) {
  expect_pythons_results("[[-7, -1, 0, 1, 6], [0, 1, 2, 9], [-3, -2, 4]]", 2);
}

TEST(Python, Floats) {
  expect_pythons_results("[[0.1, 0.5, 1.0, -2.5, 1e300], [0.0, 0.3, 4.0, 1e-300], [1, 3, -10]]", 3);
}

TEST(Python, MixedTypes) {
  expect_pythons_results("[[1, 2.5, True, 0, 4.0], [False, True], [-1, 0.5, 3]]", 4);
}

TEST(Python, IntegersThatADoubleCannotHold) {
  expect_pythons_results(
      "[[9007199254740993, -9223372036854775807, 4503599627370495, 3], [67108865, 3037000500, -1], "
      "[9007199254740992.0, 2, 7]]",
      5);
}

TEST(Python, IntegersAtTheEdgeOfTheLanes) {
  expect_pythons_results(
      "[[4503599627370495, 4503599627370496, -4503599627370493], [67108863, 67108865, 3], [1, 2, "
      "33554433]]",
      6);
}

}  // namespace tune::test
