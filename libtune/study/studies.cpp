#include <libtune/study/studies.hpp>

#include <libtune/core/limits.hpp>

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <unordered_map>

namespace tune {
namespace {

double now_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

struct Studies::Live {
  Live(Search revived, std::size_t most_trials) : search(std::move(revived)), budget(most_trials) {}

  void lease(const Config& config, double lease_s) {
    search.set_pending(config, true);
    active_until_s = std::max(active_until_s.load(), lease_ends_s[config] = now_s() + lease_s);
  }

  std::mutex mutex;
  Search search;
  std::unordered_map<Config, double> lease_ends_s;
  std::atomic<std::size_t> budget;
  // Zero once it has finished.
  std::atomic<double> active_until_s = 0;
};

std::shared_ptr<Studies::Live> Studies::live(std::int64_t study,
                                             const std::optional<Search>& search) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = live_.find(study); found != live_.end()) return found->second;
  }
  const SearchReport stored = store_.report(study);
  const auto made = std::make_shared<Live>(search ? *search : revive_(store_.definition(study)),
                                           stored.budget.value_or(0));
  for (const Trial& trial : stored.trials) made->search.tell(trial);
  const std::scoped_lock lock(mutex_);
  if (live_.size() >= limits::active_studies / 2) {
    std::erase_if(live_, [](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->active_until_s < now_s();
    });
  }
  if (live_.size() >= limits::active_studies)
    throw Unavailable(fmt::format("{} studies are active, which is the limit", live_.size()));
  return live_.try_emplace(study, made).first->second;
}

std::int64_t Studies::open(Search search, std::size_t budget, const std::string& identity,
                           const std::string& definition, Join join) {
  if (budget == 0 || budget > limits::trials)
    throw Error(fmt::format("the budget must be from 1 to {}", limits::trials));
  const std::scoped_lock one_at_a_time(opening_);
  std::optional<std::int64_t> study = join == Join::never ? std::nullopt : store_.latest(identity);
  if (study && join == Join::active) {
    const std::scoped_lock lock(mutex_);
    const auto found = live_.find(*study);
    if (found == live_.end() || found->second->active_until_s < now_s()) study.reset();
  }
  if (!study) {
    StudyHeader header{search.report(), identity, definition};
    header.summary.budget = budget;
    study = store_.add_study(header);
  }
  const auto opened = live(*study, std::move(search));
  if (budget > opened->budget) store_.set_budget(*study, opened->budget = budget);
  opened->active_until_s = std::max(opened->active_until_s.load(), now_s() + usual_lease_s);
  return *study;
}

Offer Studies::ask(std::int64_t study, std::size_t count, double lease_s) {
  const auto s = live(study);
  const std::scoped_lock lock(s->mutex);
  std::erase_if(s->lease_ends_s, [&](const auto& lease) {
    const bool ended = lease.second < now_s();
    if (ended) s->search.set_pending(lease.first, false);
    return ended;
  });
  const std::size_t budget = s->budget;
  const std::size_t spoken_for =
      std::min(budget, s->search.report().trials.size() + s->lease_ends_s.size());
  Offer offer;
  for (const Config& config : s->search.ask(std::min(count, budget - spoken_for))) {
    s->lease(config, lease_s);
    offer.candidates.push_back(config.named_values());
  }
  offer.finished = s->lease_ends_s.empty();
  if (offer.finished) s->active_until_s = 0;
  return offer;
}

void Studies::renew(std::int64_t study, const NamedValues& config, double lease_s) {
  const auto s = live(study);
  const std::scoped_lock lock(s->mutex);
  const Config held = s->search.config_of(config);
  // After a restart there is no lease to extend, and so one is made.
  const bool has_room = s->search.report().trials.size() + s->lease_ends_s.size() < s->budget;
  if (!s->search.is_told(held) && (has_room || s->lease_ends_s.contains(held)))
    s->lease(held, lease_s);
}

bool Studies::tell(std::int64_t study, Trial trial) {
  const auto s = live(study);
  const std::scoped_lock lock(s->mutex);
  require_valid_time(trial);
  const Config config = s->search.config_of(trial.config);
  if (s->search.is_told(config)) return false;
  if (s->search.report().trials.size() >= 2 * limits::trials) throw Error("the study is full");
  trial.config = config.named_values();
  const bool is_new = store_.add_trial(study, trial);
  s->search.tell(trial);
  s->lease_ends_s.erase(config);
  s->active_until_s = s->search.report().trials.size() >= s->budget
                          ? 0
                          : std::max(s->active_until_s.load(), now_s() + usual_lease_s);
  return is_new;
}

}  // namespace tune
