#pragma once

#include <libtune/base/run.hpp>
#include <libtune/space/config.hpp>
#include <libtune/space/description.hpp>

/// The columns that a spec expects of a table.
namespace tune {

/// The parameters' value lists, without the work of looking at the constraints. `facts` are those
/// of the device, which the lists may use.
Axes axes_of(SpaceDescription space, const NamedValues& facts);

/// Problem values, as axes that say what kind of value a column of them holds.
Axes problem_axes(const NamedValues& problem);

void notify_of_missing_columns(const std::string& file, const Axes& parameters,
                               const std::vector<std::string>& columns, const Notify& notify);

}  // namespace tune
