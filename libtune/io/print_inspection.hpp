#pragma once

#include <libtune/compile/inspect.hpp>
#include <libtune/io/output.hpp>
#include <libtune/io/record.hpp>

namespace tune {

void write_fields(RecordWriter& writer, const Inspection& inspection);
std::vector<std::string> footnotes(const std::vector<Inspection>& inspections);
void print(Output& out, const std::vector<Inspection>& inspections, Format format);

}  // namespace tune
