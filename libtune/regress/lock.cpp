#include <libtune/regress/lock.hpp>

#include <libtune/core/text.hpp>
#include <libtune/occupancy/advice.hpp>

#include <fmt/format.h>

#include <map>

namespace tune {
namespace {

std::string mend_for(const Observation& now, int blocks) {
  std::vector<std::string> ways;
  for (const Remedy& remedy : ways_to_keep(now.architecture, now.block, blocks)) {
    std::vector<std::string> cuts;
    for (const Change& change : remedy)
      cuts.push_back(fmt::format("{} from {} down to {}", change.resource, change.from, change.to));
    // A smaller block gets its blocks back, but not its warps.
    if (remedy.size() > 1 || remedy[0].resource != "threads" || now.entry.blocks_per_sm == 0)
      ways.push_back("get " + join(cuts, " and "));
  }
  if (!now.alternative.empty()) ways.push_back("use " + now.alternative);
  return join(ways, ", or ");
}

std::vector<Finding> regressions(const LockEntry& was, const Observation& observed) {
  const LockEntry& now = observed.entry;
  std::vector<Finding> found;
  const auto fail = [&](const char* rule, const std::string& message, const std::string& mend) {
    found.push_back({was.subject(), Verdict::fail, rule, message,
                     mend.empty() ? "undo the change, or lock again" : mend});
  };
  if (now.blocks_per_sm == 0 && was.blocks_per_sm > 0) {
    fail("launch", "no longer launches: " + observed.refusal, mend_for(observed, 1));
    return found;
  }
  const std::string mend = mend_for(observed, was.blocks_per_sm);
  if (now.blocks_per_sm < was.blocks_per_sm) {
    fail("blocks",
         fmt::format("blocks per SM fell from {} to {}", was.blocks_per_sm, now.blocks_per_sm),
         mend);
  }
  if (was.waves && now.waves > was.waves && found.empty())
    fail("waves", fmt::format("waves rose from {} to {}", *was.waves, *now.waves), mend);
  const bool logged = was.spill_bytes && now.spill_bytes;
  const auto [before, after] = logged ? std::pair(was.spill_bytes, now.spill_bytes)
                                      : std::pair(was.stack_bytes, now.stack_bytes);
  if (before && after > before) {
    fail("spills",
         fmt::format("{} rose from {} to {} bytes",
                     logged ? "spills" : "the stack, which holds spills,", *before, *after),
         fmt::format("hold about {} fewer values at once, or loosen the launch bounds{}",
                     (*after - *before + 3) / 4,
                     observed.alternative.empty() ? "" : ", or use " + observed.alternative));
  }
  if (now.wgmma_serialised && !was.wgmma_serialised)
    fail("wgmma", "its wgmma instructions are now serialised", "free some registers");
  return found;
}

std::string drift(const LockEntry& was, const LockEntry& now) {
  std::vector<std::string> changes;
  const auto add = [&](const char* what, const auto& before, const auto& after) {
    if (before && after && before != after)
      changes.push_back(fmt::format("{} {} -> {}", what, *before, *after));
  };
  add("registers", was.registers, now.registers);
  add("shared bytes", was.shared_bytes, now.shared_bytes);
  add("blocks per SM", std::optional(was.blocks_per_sm), std::optional(now.blocks_per_sm));
  add("waves", was.waves, now.waves);
  add("spill bytes", was.spill_bytes, now.spill_bytes);
  return join(changes);
}

}  // namespace

std::string LockEntry::subject() const {
  return kernel + " on " + device + (config.empty() ? "" : " with " + to_string(config));
}

GateReport check(const Lock& lock, const std::vector<Observation>& now) {
  GateReport report{"Kernels, against their lock"};
  std::map<std::string, const Observation*> unmatched;
  for (const Observation& observation : now) unmatched[observation.entry.subject()] = &observation;
  bool checked = false;
  for (const LockEntry& was : lock.entries) {
    const auto observed = unmatched.extract(was.subject());
    checked = checked || observed;
    std::vector<Finding> found =
        observed ? regressions(was, *observed.mapped())
                 : std::vector<Finding>{{was.subject(), Verdict::fail, "gone", "it has gone",
                                         "if that is meant, lock again"}};
    for (Finding& finding : found) {
      for (const Waiver& waiver : lock.waivers) {
        if (waiver.kernel != was.kernel ||
            (!waiver.device.empty() && waiver.device != was.device) ||
            (!waiver.rule.empty() && waiver.rule != finding.rule))
          continue;
        finding.verdict = Verdict::waived;
        finding.mend = "waived: " + waiver.reason;
      }
    }
    if (found.empty()) {
      const std::string changes = drift(was, observed.mapped()->entry);
      found.push_back(
          {was.subject(), Verdict::pass, changes.empty() ? "unchanged" : "drift", changes});
    }
    report.findings.insert(report.findings.end(), found.begin(), found.end());
  }
  for (const auto& [subject, observation] : unmatched)
    report.findings.push_back({subject, Verdict::note, "new", "it is not in the lock"});
  if (!checked)
    report.findings.push_back({"the lock", Verdict::fail, "nothing", "there was nothing to check",
                               "run tune lock on the specs or compiled kernels"});
  return report;
}

}  // namespace tune
