#pragma once

#include <libtune/expr/expression.hpp>
#include <libtune/kernel/work.hpp>
#include <libtune/space/description.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tune {

/// One to three expressions each, x first. A dimension that is left out is 1.
struct LaunchDescription {
  std::vector<Expression> block{};
  /// In blocks.
  std::vector<Expression> grid{};
  /// In blocks. Empty for a launch without clusters.
  std::vector<Expression> cluster{};

  bool operator==(const LaunchDescription&) const = default;
};

/// Expressions for the fields of a Block. Registers and shared memory that are left out are
/// unknown.
struct ResourceDescription {
  std::optional<Expression> registers{};
  std::optional<Expression> static_shared_bytes{};
  std::optional<Expression> dynamic_shared_bytes{};
  std::optional<Expression> barriers{};
  std::optional<Expression> carveout{};
  std::optional<Expression> max_threads{};
  std::optional<Expression> accumulator_registers{};
  std::optional<Expression> scalar_registers{};

  bool operator==(const ResourceDescription&) const = default;
};

/// Where the CUDA code is. Paths are absolute, or relative to the working directory.
struct SourceDescription {
  std::string file{};
  /// With any template arguments, which may be parameters. Empty if the file has just one.
  std::string kernel{};
  std::vector<std::string> options{};
  std::vector<std::string> include{};
  /// Macros, beyond one for each parameter.
  std::vector<NamedExpression> defines{};
  std::string language = "CUDA";
  SourcePosition position{};

  bool operator==(const SourceDescription&) const = default;
};

/// A kernel, as its spec describes it.
struct Kernel {
  std::string name{};
  /// The spec that it was read from, for messages.
  std::string file{};
  SpaceDescription space{};
  LaunchDescription launch{};
  ResourceDescription resources{};
  /// If it is empty, the score comes from the launch alone.
  WorkDescription work{};
  SourceDescription source{};
  /// What is known of how good its rankings are, to be shown with them.
  std::string quality{};

  bool operator==(const Kernel&) const = default;
};

/// The kernel with these values as its one given row.
Kernel restricted_to(Kernel kernel, const NamedValues& values);

}  // namespace tune
