#pragma once

#include <libtune/format/output.hpp>
#include <libtune/format/record.hpp>
#include <libtune/gate/report.hpp>

namespace tune {

std::string_view to_string(Verdict verdict);
void write_fields(RecordWriter& writer, const GateReport& report);
void print(Output& out, const GateReport& report, Format format);

}  // namespace tune
