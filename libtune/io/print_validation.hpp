#pragma once

#include <libtune/io/output.hpp>
#include <libtune/io/record.hpp>
#include <libtune/rank/validation.hpp>

namespace tune {

void write_fields(RecordWriter& writer, const Quality& quality);
void write_fields(RecordWriter& writer, const Validation& validation);
void print(Output& out, const Validation& validation, Format format);

}  // namespace tune
