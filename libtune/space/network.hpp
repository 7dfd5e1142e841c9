#pragma once

#include <libtune/expr/scope.hpp>
#include <libtune/space/config.hpp>
#include <libtune/space/description.hpp>
#include <libtune/space/group.hpp>
#include <libtune/space/monitor.hpp>

#include <span>
#include <utility>
#include <vector>

namespace tune::space {

/// A space, compiled: its values, its expressions and its independent groups.
struct Network {
  expr::Scope scope;
  std::shared_ptr<const Axes> axes;
  /// The constraints as they were written.
  std::vector<std::pair<Expression, NodeId>> conditions;
  std::vector<Group> groups;
  /// The parameters whose values come from given rows.
  ParameterSet given;
  Count cartesian = 1;
  /// The value indices of the first configuration, whether it is valid or not.
  std::vector<std::uint32_t> first_unconstrained;
};

/// A problem value that is not known yet. It is an input of the graph, numbered after the
/// parameters. Neither a value list nor a constraint may depend on it.
struct OpenValue {
  std::string name;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

/// Throws if an expression is faulty, or fails on a configuration that no constraint rejects.
Network build_network(const SpaceDescription& description, NamedValues facts, Monitor& monitor,
                      std::span<const OpenValue> open = {});

/// Throws an Error that names the expression and the configuration on which it went wrong.
[[noreturn]] void fail_on(const Expression& source, const std::string& cause, const Config& config);

}  // namespace tune::space
