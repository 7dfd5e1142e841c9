#include <libtune/regress/compare.hpp>

#include <libtune/core/statistics.hpp>

#include <fmt/format.h>
#include <boost/math/distributions/students_t.hpp>

#include <cmath>

namespace tune {
namespace {

constexpr std::size_t least_repeats = 3;
// The chance that noise alone fails a whole suite.
constexpr double false_alarm = 0.01;

// Yuen's trimmed mean of the log times, which one disturbed run does not upset.
struct TrimmedMean {
  double mean = 0;
  double squared_error = 0;
  double freedom = 0;
};

TrimmedMean trimmed_mean(std::vector<double> times) {
  for (double& time : times) time = std::log(time);
  std::ranges::sort(times);
  const auto cut = std::ssize(times) / 5;
  const std::vector<double> kept(times.begin() + cut, times.end() - cut);
  for (double& time : times) time = std::clamp(time, kept.front(), kept.back());
  const double centre = mean_of(times);
  double squares = 0;
  for (const double time : times) squares += (time - centre) * (time - centre);
  const auto size = static_cast<double>(kept.size());
  return {mean_of(kept), size > 1 ? squares / (size * (size - 1)) : 0, size - 1};
}

// One-sided: the chance of so large a difference from noise.
double chance_of(const TrimmedMean& a, const TrimmedMean& b) {
  const double error = a.squared_error + b.squared_error;
  if (error < 1e-30) return a.mean == b.mean ? 1 : 0;
  const double freedom = error * error /
                         (a.squared_error * a.squared_error / a.freedom +
                          b.squared_error * b.squared_error / b.freedom);
  return cdf(
      complement(boost::math::students_t(freedom), std::abs(a.mean - b.mean) / std::sqrt(error)));
}

Finding judged(const std::string& name, const std::vector<double>& before,
               const std::vector<double>& after, double significance,
               const CompareOptions& options) {
  if (before.empty())
    return {name, Verdict::note, "failed_before",
            after.empty() ? "failed on both sides" : "failed before, and runs now"};
  if (after.empty()) return {name, Verdict::fail, "fails_now", "ran before, and fails now"};
  const TrimmedMean a = trimmed_mean(before);
  const TrimmedMean b = trimmed_mean(after);
  const double change = std::expm1(b.mean - a.mean);
  Finding finding{name, Verdict::pass, "unchanged",
                  fmt::format("{:.4g} ms -> {:.4g} ms ({:+.1f}%)", std::exp(a.mean),
                              std::exp(b.mean), 100 * change)};
  finding.figures = {{"old_ms", std::exp(a.mean)},
                     {"new_ms", std::exp(b.mean)},
                     {"change", change},
                     {"old_repeats", std::ssize(before)},
                     {"new_repeats", std::ssize(after)}};
  const bool slower = change > options.threshold;
  const Verdict unsure = slower && options.strict ? Verdict::fail : Verdict::inconclusive;
  const auto conclude = [&](Verdict verdict, const char* rule, const std::string& remark) {
    std::tie(finding.verdict, finding.rule) = std::pair(verdict, rule);
    finding.message += ", " + remark;
  };
  if (std::min(before.size(), after.size()) < least_repeats) {
    conclude(unsure, "too_few_repeats",
             fmt::format("but {} and {} are too few repeats to tell; it takes {}", before.size(),
                         after.size(), least_repeats));
  } else if (slower && chance_of(a, b) < significance) {
    conclude(Verdict::fail, "slowdown", "past the threshold and the noise");
  } else if (slower) {
    conclude(unsure, "noisy", "past the threshold but within the noise; more repeats would tell");
  } else if (change < -options.threshold && chance_of(a, b) < significance) {
    conclude(Verdict::pass, "faster", "faster");
  }
  return finding;
}

}  // namespace

GateReport compare(const Timings& before, const Timings& after, const CompareOptions& options) {
  GateReport report{fmt::format("Timings, with a threshold of {:g}%", 100 * options.threshold)};
  const auto common = std::ranges::count_if(before, [&](const auto& entry) {
    return !entry.second.empty() && after.contains(entry.first);
  });
  for (const auto& [name, times] : before) {
    const auto other = after.find(name);
    report.findings.push_back(
        other == after.end()
            ? Finding{name, Verdict::note, "only_old", "only in the old file"}
            : judged(name, times, other->second,
                     false_alarm / static_cast<double>(std::max<std::ptrdiff_t>(common, 1)),
                     options));
  }
  for (const auto& [name, times] : after) {
    if (!before.contains(name))
      report.findings.push_back({name, Verdict::note, "only_new", "only in the new file"});
  }
  if (common == 0) {
    report.findings.push_back({"the files", Verdict::fail, "nothing",
                               "have no timed entry in common",
                               "name the columns that identify an entry with --key"});
  }
  return report;
}

}  // namespace tune
