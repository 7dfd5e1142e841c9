#pragma once

#include <libtune/device/device.hpp>
#include <libtune/format/output.hpp>
#include <libtune/format/record.hpp>

#include <string>
#include <vector>

namespace tune {

void write_fields(RecordWriter& writer, const Architecture& architecture);
void write_fields(RecordWriter& writer, const Device& device);

/// "h100-sxm (sm_90, 132 SMs)", or "sm_90 (132 SMs, as on h100-sxm)".
std::string describe(const Device& device);

void print(Output& out, const std::vector<Device>& devices, Format format);
void print(Output& out, const std::vector<Architecture>& architectures, Format format);

}  // namespace tune
