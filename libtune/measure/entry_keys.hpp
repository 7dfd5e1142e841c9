#pragma once

#include <libtune/measure/recording.hpp>
#include <libtune/measure/timings.hpp>

namespace tune {

struct EntryKeys {
  /// The columns that say what was run.
  std::vector<std::string> keys{};
  /// Those that hold results, or number the rows.
  std::vector<std::string> left_out{};
};

/// Throws if only one of the recordings has a column that tells its entries apart.
EntryKeys infer_keys(const Recording& before, const Recording& after);

/// Rows that agree in the keys are repeats of one entry. Throws for an unknown key.
Timings timings_of(Recording recording, const std::vector<std::string>& keys);

}  // namespace tune
