#pragma once

#include <optional>
#include <span>
#include <vector>

namespace tune {

/// These need at least one number.
double mean_of(const std::vector<double>& numbers);
/// Between the two nearest numbers, as NumPy's is.
double quantile_among(std::span<double> numbers, double share);
/// The same, without putting the caller's numbers in another order.
inline double quantile_of(std::vector<double> numbers, double share) {
  return quantile_among(numbers, share);
}
inline double median_of(std::vector<double> numbers) {
  return quantile_of(std::move(numbers), 0.5);
}

/// The mean of the middle half, which is steadier than the median and as deaf to a stray number.
double midmean_of(std::vector<double> numbers);

/// Spearman's rank correlation. Nothing if either side does not vary.
std::optional<double> spearman(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace tune
