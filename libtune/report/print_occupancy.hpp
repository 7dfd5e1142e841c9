#pragma once

#include <libtune/format/output.hpp>
#include <libtune/format/record.hpp>
#include <libtune/occupancy/question.hpp>

#include <string>
#include <vector>

namespace tune {

/// These write the fields of an object that the caller has opened.
void write_fields(RecordWriter& writer, const Occupancy& occupancy);
void write_fields(RecordWriter& writer, const ClusterFit& fit);
/// What an occupancy record does not say: the limits, the refusals, the cliffs and the remedies.
void write_advice(RecordWriter& writer, const LaunchReport& report);
void write_fields(RecordWriter& writer, const BlockSizeChoice& choice);
/// The fields that fit in a row; and those with the advice and the sweep.
void write_fields(RecordWriter& writer, const OccupancyAnswer& answer);
void write_in_full(RecordWriter& writer, const OccupancyAnswer& answer);
/// The id, the architecture, the SM count and the reference part.
void write_device_summary(RecordWriter& writer, const Device& device);

/// "32x4", without the trailing dimensions that are 1.
std::string describe(const Dimensions& dimensions);
std::string describe(const std::vector<Limit>& limits);
/// "threads 512 -> 384, or registers 162 -> 128".
std::string describe(const std::vector<Remedy>& remedies);
/// A launch in sentences, a line each.
std::vector<std::string> describe(const Device& device, const LaunchReport& report);

void print(Output& out, const OccupancyAnswer& answer, Format format);

}  // namespace tune
