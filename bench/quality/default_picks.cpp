// How good the picks are with no [work] and no source, on every sweep in $TUNE_DATA.
#include <libtune/base/statistics.hpp>
#include <libtune/measure/validate.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sweeps.hpp"

namespace {

using namespace tune;

void report(const std::vector<bench::Measured>& files) {
  fmt::print(
      "\nQuality with no [work]\n| Kernel | GPU | First | Random | Top 10 | Random 10 | "
      "--no-spread: first | top 10 |\n");
  std::array<std::vector<double>, 6> columns;
  for (const bench::Measured& file : files) {
    if (!file.is_sweep()) continue;
    const std::vector<Quality> qualities =
        validate(bench::without_work(file.problems), file.device).qualities;
    const auto& strict = qualities[0].best_of;
    const auto& spread = qualities[1].best_of;
    const auto& random = qualities[3].best_of;
    const std::array row{spread[0], random[0], spread[2], random[2], strict[0], strict[2]};
    fmt::print("| {} | {} | {:.3f} |\n", file.kernel, file.device.id, fmt::join(row, " | "));
    for (std::size_t c = 0; c < row.size(); ++c) columns[c].push_back(row[c]);
  }
  fmt::print("| The {} sweeps | |", columns[0].size());
  for (const std::vector<double>& column : columns) fmt::print(" {:.3f} |", mean_of(column));
  fmt::print("\nTarget: the first pick and the top 10 each 0.08 above random picks\n");
}

}  // namespace

int main() { return bench::run_on_measured(report, {"measured", "sweeps"}); }
