#pragma once

#include <libtune/format/packed_list.hpp>
#include <libtune/measure/timing.hpp>

#include <optional>
#include <vector>

namespace tune {

struct Measurement {
  /// In the order of the recording's names.
  std::vector<Value> values{};
  /// Nothing if it failed or was skipped.
  std::optional<double> time_ms{};
  /// What else the file says, such as the single runs.
  Timing details{};
};

void pack(const Measurement& measurement, PackedValues& packed);
void unpack(PackedValues::Reader& reader, Measurement& measurement);

/// They take less memory than their text in a file.
using Measurements = PackedList<Measurement>;

}  // namespace tune
