#pragma once

#include <libtune/rank/rank.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace tune {

/// The score of every result for one problem.
struct ScoreTable {
  /// Problems that have the same configurations share this list.
  std::shared_ptr<const std::vector<Config>> configs{};
  /// Not positive for one that is rejected or cannot launch.
  std::vector<double> scores{};
};

/// How a Ranker gets its answer, which is the same either way.
enum class Engine : std::uint8_t {
  /// From columns that are kept between problems, in microseconds.
  prepared,
  /// As rank() does, compiling the spec and walking its space again.
  from_scratch,
};

struct EngineChoice {
  Engine engine = Engine::prepared;
  /// Why it is not prepared, if it is not.
  std::string reason{};
};

/// Ranks one kernel on one device for problem after problem. Its answers are those of rank(), but
/// what does not depend on the problem is worked out once. It can be used from many threads.
class Ranker {
 public:
  Ranker(Kernel kernel, Device device, RankOptions options = {});
  /// A copy shares nothing with the original, so cancelling one leaves the other running.
  Ranker(const Ranker& other);
  Ranker(Ranker&& other) noexcept;
  Ranker& operator=(Ranker other) noexcept;
  ~Ranker();

  /// `problem` overrides the kernel's problem values.
  [[nodiscard]] Ranking rank(const NamedValues& problem) const;
  /// Only the configurations of rank(), which is quicker.
  [[nodiscard]] std::vector<Config> picks(const NamedValues& problem) const;
  /// The same, if earlier problems have prepared all that this one needs. It takes microseconds.
  [[nodiscard]] std::optional<std::vector<Config>> ready_picks(const NamedValues& problem) const;
  [[nodiscard]] ScoreTable scores(const NamedValues& problem) const;
  [[nodiscard]] EngineChoice engine_for(const NamedValues& problem) const;

  /// Throws if `options.run` cancels the job. The functions above call it.
  void check_progress() const;

  [[nodiscard]] const Kernel& kernel() const;
  [[nodiscard]] const Device& device() const;
  [[nodiscard]] const RankOptions& options() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tune
