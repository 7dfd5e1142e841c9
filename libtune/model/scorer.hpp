#pragma once

#include <libtune/expr/routine.hpp>
#include <libtune/model/estimate.hpp>
#include <libtune/model/last_step.hpp>
#include <libtune/model/launch.hpp>

#include <span>
#include <vector>

namespace tune::model {

/// An outcome at or below this says that an expression of the spec went wrong.
inline constexpr double faulty_outcome = refusal(Limit::block_size) - 1;

/// Writes the model of one kernel on one device into a scope's graph.
class Scorer {
 public:
  /// The scope, the device and the evidence must outlive it. With evidence, it can score only the
  /// configurations of those rows, all at once.
  Scorer(expr::Scope& scope, const Kernel& kernel, const Device& device,
         const ModelConstants& constants, const EvidenceTable& evidence = {});

  /// One column that says all that ranking needs: the score, which is positive; a refusal code; or
  /// `faulty_outcome`.
  [[nodiscard]] expr::NodeId outcome() const { return outcome_; }
  /// An outcome whose scores may still have a step to go.
  struct RawOutcome {
    expr::NodeId node = 0;
    std::optional<LastStep> last_step{};
  };
  [[nodiscard]] const RawOutcome& raw_outcome() const { return raw_outcome_; }
  [[nodiscard]] expr::NodeId threads() const { return launch_.threads.id(); }

  /// What the outcome is made of, for bounds on it.
  struct Parts {
    expr::NodeId is_faulty = 0;
    /// Above zero if it can launch.
    expr::NodeId verdict = 0;
    /// The score is at least each of these.
    std::vector<expr::NodeId> floors{};
    /// The outcome, with 1 for any score.
    expr::NodeId status = 0;
  };
  [[nodiscard]] const Parts& parts() const { return parts_; }

  /// The nodes that make up an estimate; and that estimate, where `value_of(i)` gives the i-th.
  [[nodiscard]] std::vector<expr::NodeId> detail_nodes() const;
  template <class ValueOf>
  [[nodiscard]] Estimate estimate_from(ValueOf value_of) const {
    Estimate estimate = blank_;
    for (std::size_t d = 0; d < details_.size(); ++d) details_[d].store(estimate, value_of(d));
    if (estimate.score > faulty_outcome) complete(estimate);
    return estimate;
  }

  /// Throws if an expression goes wrong on one of them.
  [[nodiscard]] std::vector<Estimate> estimates(std::span<const Config> configs) const;

  /// Much the cheaper way, where these two columns are enough.
  [[nodiscard]] std::array<std::vector<double>, 2> outcomes_and_threads(
      std::span<const Config> configs) const;

  /// Throws the Error for a configuration whose outcome is `faulty_outcome`.
  [[noreturn]] void fail_on(const Config& config) const { inputs_.fail_on(config); }

 private:
  struct Detail {
    expr::NodeId node;
    std::function<void(Estimate&, double)> store;
  };

  void add_launch_details();
  /// They go into the blank estimate, and need no column.
  void settle_constant_details();
  void complete(Estimate& estimate) const;

  const expr::Graph& graph_;
  const Device& device_;
  EvidenceTable evidence_;
  Inputs inputs_;
  LaunchFormulas launch_;
  expr::NodeId outcome_ = 0;
  RawOutcome raw_outcome_;
  Parts parts_;
  Estimate blank_;
  std::vector<Detail> details_;
};

}  // namespace tune::model
