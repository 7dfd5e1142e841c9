#pragma once

#include <libtune/format/output.hpp>
#include <libtune/format/record.hpp>
#include <libtune/rank/explain.hpp>

namespace tune {

void write_fields(RecordWriter& writer, const Explanation& explanation);
void print(Output& out, const Explanation& explanation, Format format);

}  // namespace tune
