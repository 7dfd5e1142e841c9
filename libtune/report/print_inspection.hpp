#pragma once

#include <libtune/binary/inspect.hpp>
#include <libtune/format/output.hpp>
#include <libtune/format/record.hpp>

namespace tune {

void write_fields(RecordWriter& writer, const Inspection& inspection);
std::vector<std::string> footnotes(const std::vector<Inspection>& inspections);
void print(Output& out, const std::vector<Inspection>& inspections, Format format);

}  // namespace tune
