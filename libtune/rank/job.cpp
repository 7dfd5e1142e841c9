#include <libtune/rank/job.hpp>

#include <libtune/spec/arguments.hpp>
#include <libtune/spec/assumptions.hpp>
#include <libtune/spec/mentions.hpp>

#include <cmath>

namespace tune::ranking {

// Scoring this many takes about a twentieth of a second.
constexpr double quickly_scored_rows = 8e6;

Job::Job(const Kernel& described, const Device& target, const RunOptions& options,
         const ModelConstants& model_constants, std::span<const space::OpenValue> open)
    : kernel(described),
      device(target),
      constants(model_constants),
      monitor(options),
      network(build_network(kernel.space, device_facts(device), monitor, open)),
      scope(network.scope),
      scorer(scope, kernel, device, constants),
      outcome(scorer.raw_outcome()),
      read(network.given),
      least_rows_to_skip(options.counts_all ? HUGE_VAL : quickly_scored_rows) {
  // So that a fault in one is reported whether or not anything is compiled.
  for (const Expression& expression : expressions_in(kernel.arguments)) scope.compile(expression);
  for (const NamedExpression& entry : kernel.assumptions) {
    assumption_from(entry, 0.0);
    scope.compile(entry.expression);
  }
  const Names names = mentioned_by_model(kernel);
  for (std::size_t p = 0; p < network.axes->size(); ++p) {
    const Axis& axis = (*network.axes)[p];
    if (axis.values.size() > 1 && names.contains(axis.name)) read.set(p);
  }
}

}  // namespace tune::ranking
