#pragma once

#include <libtune/model/evidence.hpp>
#include <libtune/rank/stages.hpp>
#include <libtune/rank/surrogate.hpp>

#include <array>

namespace tune::ranking {

model::Evidence evidence_of(const CompiledKernel& kernel);

/// What the compiles so far suggest of the other configurations of a pool.
class ResourceForecast {
 public:
  /// `declared` has the spec's estimate of each configuration.
  ResourceForecast(const Pool& pool, const std::vector<Estimate>& declared,
                   const Architecture& architecture);

  void learn(std::size_t place, const Artifact& artifact);

  /// `optimism` lowers each amount by that many standard deviations.
  [[nodiscard]] model::Evidence evidence(std::size_t place, double optimism) const;
  /// What to multiply a score by, for the chance that the compile fails: from 1 to 2.
  [[nodiscard]] double risk(std::size_t place) const;

 private:
  struct Column {
    model::Quantity quantity;
    double least;
    double most;
    Surrogate log_amount;
  };

  std::vector<Column> columns_;
  Surrogate failure_;
};

}  // namespace tune::ranking
