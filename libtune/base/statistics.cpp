#include <libtune/base/statistics.hpp>

#include <boost/math/statistics/bivariate_statistics.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tune {
namespace {

// Equal numbers share the mean of their ranks.
std::vector<double> ranks_of(const std::vector<double>& numbers) {
  std::vector<double> sorted = numbers;
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  for (const double number : numbers) {
    const auto equal = std::ranges::equal_range(sorted, number);
    ranks.push_back(
        static_cast<double>((equal.begin() - sorted.begin()) + (equal.end() - sorted.begin())) / 2);
  }
  return ranks;
}

}  // namespace

double mean_of(const std::vector<double>& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
}

double quantile_among(std::span<double> numbers, double share) {
  const double position = share * static_cast<double>(numbers.size() - 1);
  const auto below = numbers.begin() + static_cast<std::ptrdiff_t>(position);
  std::ranges::nth_element(numbers, below);
  const double above =
      below + 1 == numbers.end() ? *below : *std::min_element(below + 1, numbers.end());
  return std::lerp(*below, above, position - std::floor(position));
}

double midmean_of(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  const auto cut = (std::ssize(numbers) + 1) / 4;
  const std::vector<double> middle(numbers.begin() + cut, numbers.end() - cut);
  // Equal numbers give exactly that number.
  return middle.front() == middle.back() ? middle.front() : mean_of(middle);
}

std::optional<double> spearman(const std::vector<double>& a, const std::vector<double>& b) {
  const auto varies = [](const std::vector<double>& x) {
    return std::ranges::adjacent_find(x, std::not_equal_to()) != x.end();
  };
  if (!varies(a) || !varies(b)) return std::nullopt;
  return boost::math::statistics::correlation_coefficient(ranks_of(a), ranks_of(b));
}

}  // namespace tune
