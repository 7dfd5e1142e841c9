#pragma once

#include <libtune/io/output.hpp>
#include <libtune/io/record.hpp>
#include <libtune/rank/explain.hpp>

namespace tune {

void write_fields(RecordWriter& writer, const Explanation& explanation);
void print(Output& out, const Explanation& explanation, Format format);

}  // namespace tune
