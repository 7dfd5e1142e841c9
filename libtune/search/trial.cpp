#include <libtune/search/trial.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/statistics.hpp>
#include <libtune/search/confirm.hpp>

#include <cmath>

namespace tune {

void require_valid_time(const std::optional<double>& time_ms) {
  if (time_ms && !(*time_ms > 0 && std::isfinite(*time_ms)))
    throw Error("a time must be a finite number above zero");
}

void Trial::add_repeat(std::optional<double> repeat_ms) {
  require_valid_time(repeat_ms);
  if (runs_ms.empty()) runs_ms.push_back(time_ms);
  runs_ms.push_back(repeat_ms);
  std::vector<double> later_ms;
  for (std::size_t run = 1; run < runs_ms.size(); ++run) {
    if (runs_ms[run]) later_ms.push_back(*runs_ms[run]);
  }
  if (!later_ms.empty()) time_ms = midmean_of(std::move(later_ms));
}

const Trial* SearchReport::best() const {
  if (const Trial* confirmed = confirmed_best(*this)) return confirmed;
  const Trial* found = nullptr;
  for (const Trial& trial : trials) {
    if (trial.time_ms && trial.doubt.empty() &&
        (found == nullptr || trial.time_ms < found->time_ms))
      found = &trial;
  }
  return found;
}

}  // namespace tune
