#include <libtune/spec/columns.hpp>

#include <libtune/base/text.hpp>
#include <libtune/space/space.hpp>

#include <algorithm>

namespace tune {

Axes axes_of(SpaceDescription space, const NamedValues& facts) {
  space.constraints.clear();
  return Space(space, facts).axes();
}

Axes problem_axes(const NamedValues& problem) {
  Axes axes;
  for (const auto& [name, value] : problem) axes.push_back({name, {value}});
  return axes;
}

void notify_of_missing_columns(const std::string& file, const Axes& parameters,
                               const std::vector<std::string>& columns, const Notify& notify) {
  std::vector<std::string> missing;
  for (const Axis& axis : parameters) {
    if (axis.values.size() > 1 && std::ranges::count(columns, axis.name) == 0)
      missing.push_back(axis.name);
  }
  if (missing.empty()) return;
  notify(printable(file) + " has no column for " + join(missing) +
         "; each row is tried with every listed value");
}

}  // namespace tune
