#pragma once

#include <libtune/format/document.hpp>
#include <libtune/format/record.hpp>
#include <libtune/spec/kernel.hpp>

namespace tune {

/// From a table with a spec's keys. It too may import a template, but no file.
Kernel kernel_from(const Field& spec);
/// What kernel_from() reads back as the same kernel, from any folder.
void write_fields(RecordWriter& writer, const Kernel& kernel);
/// From a list of rows, or a table of columns.
Rows rows_from(const Field& rows);

}  // namespace tune
