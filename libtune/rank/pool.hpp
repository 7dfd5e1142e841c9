#pragma once

#include <libtune/rank/job.hpp>
#include <libtune/rank/prior.hpp>

#include <vector>

namespace tune::ranking {

/// Single launchable configurations to choose among, by ascending score and then in order.
struct Pool {
  std::vector<Config> configs{};
  std::vector<double> scores{};
  std::vector<double> threads{};
  Prior prior{};
  Counts counts{};
  std::uint64_t tied_for_first = 0;

  void add(Config config, double score, double block_threads) {
    configs.push_back(std::move(config));
    scores.push_back(score);
    threads.push_back(block_threads);
  }
};

inline constexpr std::size_t usual_pool_size = 8192;

/// Every launchable configuration, if there are at most `size`. Otherwise about that many: the
/// best results, variants of them drawn at random, and a draw from the whole space.
Pool pool_of(Job& job, std::size_t size, std::uint64_t seed);

/// The pool with more configurations, of which those that cannot launch are left out.
void add_to_pool(const Job& job, Pool& pool, std::vector<Config> configs);

/// Up to `count` configurations that together are the most likely to hold the fastest.
std::vector<std::size_t> spread_over(const Pool& pool, std::size_t count);

}  // namespace tune::ranking
