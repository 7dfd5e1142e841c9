#pragma once

#include <libtune/measure/measured.hpp>
#include <libtune/spec/read_kernel.hpp>
#include <tests/support/support.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace tune::test {

/// The recorded matmul problems of a device that share the commonest list of configurations.
inline std::vector<MeasuredProblem> usual_matmuls(const Device& device) {
  std::map<std::set<std::uint32_t>, std::vector<MeasuredProblem>> by_list;
  for (MeasuredProblem& problem : load_measured(read_kernel("matmul"), device_facts(device),
                                                data_path("measured/matmul/" + device.id + ".csv"),
                                                [](const std::string&) {})) {
    std::set<std::uint32_t> list;
    for (const auto& row : problem.row_by_config) list.insert(row.first);
    by_list[list].push_back(std::move(problem));
  }
  const auto count = [](const auto& entry) { return entry.second.size(); };
  return std::move(std::ranges::max_element(by_list, {}, count)->second);
}

}  // namespace tune::test
