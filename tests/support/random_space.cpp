#include <tests/support/random_space.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tune::test {
namespace {

void add_rule(RandomSpace& space, Random& random) {
  const auto any = [&] {
    return static_cast<std::size_t>(random.between(0, static_cast<int>(space.values.size()) - 1));
  };
  const std::size_t a = any();
  const std::size_t b = any();
  const std::size_t c = any();
  const int k = random.pick({2, 3, 24, 96, 400, 3000});
  const auto add = [&](const char* text, auto rule) {
    space.description.constraints.push_back({fmt::format(fmt::runtime(text), a, b, c, k)});
    space.rules.emplace_back([=](const Point& p) { return rule(p[a], p[b], p[c]); });
  };
  using N = std::int64_t;
  switch (random.between(0, 8)) {
    case 0: return add("p{0} % p{1} == 0", [](N x, N y, N) { return x % y == 0; });
    case 1:
      return add("p{0} * p{1} * p{2} <= 8 * {3}",
                 [k](N x, N y, N z) { return x * y * z <= N{8} * k; });
    case 2:
      return add("2 < p{0} + p{1} <= {3} + 30",
                 [k](N x, N y, N) { return 2 < x + y && x + y <= k + 30; });
    case 3: return add("p{0} != p{1} or p{2} > 3", [](N x, N y, N z) { return x != y || z > 3; });
    case 4:
      return add("(p{0} - p{1}) % 3 != 1", [](N x, N y, N) { return ((x - y) % 3 + 3) % 3 != 1; });
    case 5:
      return add("p{1} == 1 or p{0} % (p{1} - 1) < 4",
                 [](N x, N y, N) { return y == 1 || x % (y - 1) < 4; });
    case 6: return add("(5 * {3}) % p{0} < 2", [k](N x, N, N) { return (N{5} * k) % x < 2; });
    case 7: return add("p{0} % (p{1} / 2) == 0", [](N x, N y, N) { return 2 * x % y == 0; });
    default:
      return add("p{0} >= p{1} and p{2} != 4", [](N x, N y, N z) { return x >= y && z != 4; });
  }
}

}  // namespace

RandomSpace random_space(Random& random, double most_cartesian) {
  RandomSpace space;
  double room = most_cartesian;
  for (int left = random.between(3, 8); left > 0; --left) {
    const double share = std::pow(room, (random.chance(0.2) ? 2.0 : 1.0) / std::max(left, 2));
    const int size = random.chance(0.1) ? 1 : std::clamp(static_cast<int>(share), 1, 600);
    room /= size;
    Point& values = space.values.emplace_back();
    for (int i = 0, value = 0; i < size; ++i) values.push_back(value += random.pick({1, 1, 1, 2}));
    if (random.chance(0.3)) std::ranges::reverse(values);
    space.description.parameters.push_back({fmt::format("p{}", space.values.size() - 1),
                                            std::vector<Value>(values.begin(), values.end())});
  }
  for (int rules = random.between(0, 5); rules > 0; --rules) add_rule(space, random);
  return space;
}

void RandomSpace::brute_force(
    const std::function<void(const Indices&, const Point&)>& visit) const {
  Indices indices(values.size());
  Point point(values.size());
  for (bool more = true; more;) {
    for (std::size_t p = 0; p < values.size(); ++p) point[p] = values[p][indices[p]];
    if (std::ranges::all_of(rules, [&](const auto& rule) { return rule(point); }))
      visit(indices, point);
    more = false;
    for (std::size_t p = values.size(); p-- > 0 && !more;) {
      more = ++indices[p] < values[p].size();
      if (!more) indices[p] = 0;
    }
  }
}

}  // namespace tune::test
