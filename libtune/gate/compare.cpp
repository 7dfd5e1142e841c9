#include <libtune/gate/compare.hpp>

#include <libtune/base/statistics.hpp>
#include <libtune/base/text.hpp>
#include <libtune/gate/detail/noise.hpp>

#include <fmt/format.h>
#include <boost/math/distributions/binomial.hpp>

#include <cmath>
#include <memory>

namespace tune {
namespace {

using regress::Difference;

// The chance that noise alone fails a whole suite. It is well below the 1% that is promised, since
// the noise is itself estimated.
constexpr double false_alarm = 0.004;

struct Pair {
  const std::string& name;
  const Timing& before;
  const Timing& after;
};

struct Sides {
  Timings before;
  Timings after;
};

// Calls `visit` for each name in order, with null for a side that lacks it.
template <class Visit>
void for_each_entry(const Sides& sides, Visit visit) {
  Timings::Cursor before(sides.before);
  Timings::Cursor after(sides.after);
  while (!before.has_ended() || !after.has_ended()) {
    const bool is_old = after.has_ended() || (!before.has_ended() && before.name() <= after.name());
    const bool is_new = !is_old || (!after.has_ended() && before.name() == after.name());
    visit(is_old ? before.name() : after.name(), is_old ? &before.timing() : nullptr,
          is_new ? &after.timing() : nullptr);
    if (is_old) before.advance();
    if (is_new) after.advance();
  }
}

bool can_compare(const Timing* before, const Timing* after) {
  return before != nullptr && after != nullptr && before->has_time() && after->has_time();
}

template <class Visit>
void for_each_timed_pair(const Sides& sides, Visit visit) {
  for_each_entry(sides, [&](const std::string& name, const Timing* before, const Timing* after) {
    if (can_compare(before, after)) visit(Pair{name, *before, *after});
  });
}

Verdict unsure(const CompareOptions& options) {
  return options.strict ? Verdict::fail : Verdict::inconclusive;
}

std::string with_reason(const std::string& message, const Timing& timing) {
  return timing.reason.empty() ? message : message + ": " + timing.reason;
}

Finding not_compared(const Pair& pair, const CompareOptions& options) {
  const auto& [name, before, after] = pair;
  if (before.has_time() && after.is_skipped)
    return {name, unsure(options), "skipped", with_reason("ran before, and is skipped now", after)};
  if (before.has_time())
    return {name, Verdict::fail, "fails_now", with_reason("ran before, and fails now", after)};
  const char* rule = before.is_skipped ? "skipped" : "failed_before";
  const std::string was = before.is_skipped ? "skipped" : "failed";
  if (after.has_time()) return {name, Verdict::note, rule, was + " before, and runs now"};
  if (before.is_skipped == after.is_skipped)
    return {name, Verdict::note, rule, with_reason(was + " on both sides", after)};
  return {name, Verdict::note, rule, with_reason(was + " before, and has no time now", after)};
}

std::size_t repeats_of(const Timing& timing) {
  return timing.runs_ms.empty() ? timing.summary.value().count : timing.runs_ms.size();
}

// An entry fails, with no test of its noise, if its fastest new run takes this many times as long
// as its slowest old one.
double gross_ratio(std::span<double> log_changes) {
  constexpr double usual_ratio = 1.75;
  constexpr std::size_t enough_entries = 20;
  if (log_changes.size() < enough_entries) return usual_ratio;
  // A suite whose entries all swing widely needs more. A real change of some entries, or the same
  // change of all, does not move this measure.
  const double deviation = quantile_among(log_changes, 0.5) - quantile_among(log_changes, 0.16);
  return std::max(usual_ratio, std::exp(5 * std::min(deviation, 0.3)));
}

bool is_gross(const Pair& pair, const Difference& difference, double ratio) {
  const std::vector<double>& before = pair.before.runs_ms;
  const std::vector<double>& after = pair.after.runs_ms;
  const double slowest_before =
      before.empty() ? std::exp(difference.before) : std::ranges::max(before);
  const double fastest_after = after.empty() ? std::exp(difference.after) : std::ranges::min(after);
  return fastest_after > ratio * slowest_before;
}

struct Ruling {
  Verdict verdict;
  const char* rule;
  const char* remark;
};

// The scatter of an even sample of the entries, which is enough to tell how noisy they tend to be.
std::vector<regress::Scatter> sampled_scatters(const Sides& sides, std::size_t entries) {
  constexpr std::size_t most_sampled = 2000;
  std::vector<regress::Scatter> scatters;
  std::size_t entry = 0;
  for_each_timed_pair(sides, [&](const Pair& pair) {
    if (entry++ % (1 + entries / most_sampled) == 0)
      scatters.push_back(regress::difference_of(pair.before, pair.after).scatter);
  });
  return scatters;
}

class Judge {
 public:
  Judge(const Sides& sides, std::span<double> log_changes, const CompareOptions& options)
      : options_(options),
        noise_(sampled_scatters(sides, log_changes.size())),
        significance_(false_alarm / static_cast<double>(log_changes.size())),
        gross_ratio_(gross_ratio(log_changes)) {}

  [[nodiscard]] Ruling ruling_on(const Pair& pair, const Difference& difference) const {
    const double change = std::expm1(difference.after - difference.before);
    if (std::abs(change) <= options_.threshold) return {Verdict::pass, "unchanged", ""};
    const bool has_repeats = difference.scatter.freedom > 0;
    const bool is_sure = has_repeats && noise_.chance_of(difference) < significance_;
    if (change < 0 && is_sure) return {Verdict::pass, "faster", ", faster"};
    if (change < 0) return {Verdict::pass, "unchanged", ""};
    if (is_sure) return {Verdict::fail, "slowdown", ", past the threshold and the noise"};
    if (is_gross(pair, difference, gross_ratio_))
      return {Verdict::fail, "slowdown", ", too much to be noise"};
    if (!has_repeats)
      return {unsure(options_), "too_few_repeats",
              ", but one run a side cannot tell that from noise"};
    return {unsure(options_), "noisy",
            ", past the threshold but within the noise; more repeats would tell"};
  }

  [[nodiscard]] Finding finding_on(const Pair& pair) const {
    const Difference difference = regress::difference_of(pair.before, pair.after);
    const auto [verdict, rule, remark] = ruling_on(pair, difference);
    const double old_ms = std::exp(difference.before);
    const double new_ms = std::exp(difference.after);
    const double change = std::expm1(difference.after - difference.before);
    return {.subject = pair.name,
            .verdict = verdict,
            .rule = rule,
            .message = fmt::format("{:.4g} ms -> {:.4g} ms ({:+.1f}%){}", old_ms, new_ms,
                                   100 * change, remark),
            .figures = {{"old_ms", old_ms},
                        {"new_ms", new_ms},
                        {"change", change},
                        {"old_repeats", static_cast<std::int64_t>(repeats_of(pair.before))},
                        {"new_repeats", static_cast<std::int64_t>(repeats_of(pair.after))}}};
  }

 private:
  CompareOptions options_;
  regress::NoiseLevels noise_;
  double significance_;
  double gross_ratio_;
};

// Noise is as likely to speed an entry up as to slow it down, so many small slowdowns are a sure
// one.
std::optional<Finding> slowdown_of_all(std::span<const double> log_changes,
                                       const CompareOptions& options) {
  const auto slower = static_cast<double>(std::ranges::count_if(
      log_changes, [&](double log_change) { return std::expm1(log_change) > options.threshold; }));
  const boost::math::binomial coin(static_cast<double>(log_changes.size()), 0.5);
  if (slower == 0 || cdf(complement(coin, slower - 1)) > false_alarm / 2) return std::nullopt;
  return Finding{
      "the suite", Verdict::fail, "slowdown",
      fmt::format("{} of {} entries are past the threshold, which is too many to be noise", slower,
                  log_changes.size())};
}

// The old file's entries come first.
void take_uncompared(const Sides& sides, const CompareOptions& options, const TakeFinding& take) {
  for_each_entry(sides, [&](const std::string& name, const Timing* before, const Timing* after) {
    if (before == nullptr || can_compare(before, after)) return;
    if (after != nullptr) return take(not_compared({name, *before, *after}, options));
    take({name, before->has_time() ? unsure(options) : Verdict::note, "only_old",
          "only in the old file"});
  });
  for_each_entry(sides, [&](const std::string& name, const Timing* before, const Timing*) {
    if (before == nullptr) take({name, Verdict::note, "only_new", "only in the new file"});
  });
}

void add_uncompared(GateReport& report, const std::shared_ptr<const Sides>& sides,
                    const CompareOptions& options) {
  std::vector<Verdict> verdicts;
  take_uncompared(*sides, options,
                  [&](const Finding& finding) { verdicts.push_back(finding.verdict); });
  report.add([=](std::optional<Verdict>,
                 const TakeFinding& take) { take_uncompared(*sides, options, take); },
             verdicts);
}

void add_compared(GateReport& report, const std::shared_ptr<const Sides>& sides,
                  const Judge& judge) {
  std::vector<Verdict> verdicts;
  for_each_timed_pair(*sides, [&](const Pair& pair) {
    verdicts.push_back(
        judge.ruling_on(pair, regress::difference_of(pair.before, pair.after)).verdict);
  });
  const auto source = [=](std::optional<Verdict> wanted, const TakeFinding& take) {
    auto verdict = verdicts.begin();
    for_each_timed_pair(*sides, [&](const Pair& pair) {
      if (*verdict++ == wanted || !wanted) take(judge.finding_on(pair));
    });
  };
  report.add(source, verdicts);
}

}  // namespace

GateReport compare(Timings before, Timings after, const CompareOptions& options) {
  const auto sides = std::make_shared<const Sides>(Sides{std::move(before), std::move(after)});
  std::vector<double> log_changes;
  log_changes.reserve(sides->before.measurement_count());
  std::size_t left_out = 0;
  for_each_entry(*sides, [&](const std::string&, const Timing* old_run, const Timing* new_run) {
    if (can_compare(old_run, new_run)) {
      const Difference difference = regress::difference_of(*old_run, *new_run);
      log_changes.push_back(difference.after - difference.before);
    } else {
      ++left_out;
    }
  });
  GateReport report{fmt::format("Timings, with a threshold of {:g}%: {} compared, {} not",
                                100 * options.threshold, log_changes.size(), left_out)};
  if (left_out > 0) add_uncompared(report, sides, options);
  if (log_changes.empty()) {
    report.add({"the files", Verdict::fail, "nothing", "have no timed entry in common",
                "if other columns identify an entry, name them with --key"});
    return report;
  }
  add_compared(report, sides, Judge(*sides, log_changes, options));
  if (const auto finding = slowdown_of_all(log_changes, options); finding && report.passed())
    report.add(*finding);
  return report;
}

}  // namespace tune
