#include <libtune/gate/report.hpp>

#include <numeric>

namespace tune {

void GateReport::add(Finding finding) {
  const Verdict verdict = finding.verdict;
  add([kept = std::move(finding)](std::optional<Verdict>, const TakeFinding& take) { take(kept); },
      {&verdict, 1});
}

void GateReport::add(Source source, std::span<const Verdict> verdicts) {
  sources_.push_back(std::move(source));
  for (const Verdict verdict : verdicts) ++counts_[static_cast<std::size_t>(verdict)];
}

void GateReport::for_each(std::optional<Verdict> wanted, const TakeFinding& take) const {
  if (wanted && count(*wanted) == 0) return;
  const TakeFinding take_wanted = [&](const Finding& finding) {
    if (!wanted || finding.verdict == wanted) take(finding);
  };
  for (const Source& source : sources_) source(wanted, take_wanted);
}

std::size_t GateReport::size() const { return std::reduce(counts_.begin(), counts_.end()); }

}  // namespace tune
