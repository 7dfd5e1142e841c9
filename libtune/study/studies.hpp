#pragma once

#include <libtune/search/search.hpp>
#include <libtune/store/store.hpp>

#include <functional>
#include <map>
#include <memory>

namespace tune {

inline constexpr double usual_lease_s = 15;

struct Offer {
  std::vector<NamedValues> candidates{};
  /// If not, and there are no candidates, others hold the rest of the budget: ask again soon.
  bool finished = false;
};

/// Stored searches, whose candidates are leased to workers. It can be used from many threads.
class Studies {
 public:
  enum class Join : std::uint8_t {
    never,
    /// The latest of the same identity, if it is unfinished and workers are at it now.
    active,
    latest,
  };

  /// `revive` sets a search up from a study's definition.
  Studies(Store& store, std::function<Search(const std::string&)> revive)
      : store_(store), revive_(std::move(revive)) {}

  /// Returns the study's number. `search` must have been told nothing.
  std::int64_t open(Search search, std::size_t budget, const std::string& identity,
                    const std::string& definition, Join join);
  /// A candidate that is not told or renewed within the lease can be asked for again.
  Offer ask(std::int64_t study, std::size_t count, double lease_s);
  void renew(std::int64_t study, const NamedValues& config, double lease_s);
  /// Stores it before returning. False, with no change, if this configuration has been told.
  bool tell(std::int64_t study, Trial trial);

 private:
  struct Live;
  std::shared_ptr<Live> live(std::int64_t study,
                             const std::optional<Search>& search = std::nullopt);

  Store& store_;
  std::function<Search(const std::string&)> revive_;
  std::mutex opening_;
  std::mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<Live>> live_;
};

}  // namespace tune
