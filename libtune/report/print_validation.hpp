#pragma once

#include <libtune/format/output.hpp>
#include <libtune/format/record.hpp>
#include <libtune/measure/validation.hpp>

namespace tune {

void write_fields(RecordWriter& writer, const Quality& quality);
void write_fields(RecordWriter& writer, const Validation& validation);
void print(Output& out, const Validation& validation, Format format);

}  // namespace tune
