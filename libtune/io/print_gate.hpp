#pragma once

#include <libtune/io/output.hpp>
#include <libtune/io/record.hpp>
#include <libtune/regress/report.hpp>

namespace tune {

std::string_view to_string(Verdict verdict);
void write_fields(RecordWriter& writer, const GateReport& report);
void print(Output& out, const GateReport& report, Format format);

}  // namespace tune
