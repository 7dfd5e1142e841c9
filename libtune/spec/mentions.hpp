#pragma once

#include <libtune/spec/kernel.hpp>

#include <set>
#include <string>
#include <vector>

namespace tune {

using Names = std::set<std::string, std::less<>>;

/// The names in some expressions, and in the derived expressions that those name, in any branch.
Names mentioned_by(const std::vector<const Expression*>& expressions,
                   const SpaceDescription& space);

Names mentioned_by_launch(const Kernel& kernel);

/// Those of the launch, the resources and the work: what the model is said to read. It goes by the
/// text, so that it is the same for every problem and device.
Names mentioned_by_model(const Kernel& kernel);

}  // namespace tune
