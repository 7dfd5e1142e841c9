#pragma once

#include <libtune/io/output.hpp>
#include <libtune/io/print_occupancy.hpp>
#include <libtune/io/record.hpp>
#include <libtune/io/text_table.hpp>
#include <libtune/rank/rank.hpp>

namespace tune {

/// These write the fields of an object that the caller has opened.
void write_fields(RecordWriter& writer, const Config& config);
void write_fields(RecordWriter& writer, const Estimate& estimate);
void write_fields(RecordWriter& writer, const Candidate& candidate);
void write_fields(RecordWriter& writer, const Ranking& ranking);

/// "240 configurations: 66 rejected by the constraints, ...".
std::string describe(const Counts& counts);
/// "blur on h100-sxm (sm_90, 132 SMs), n=4096".
std::string heading(const Ranking& ranking);
/// What a reader has to know to take the table the right way.
std::vector<std::string> footnotes(const Ranking& ranking);
/// They refer to the results, which must outlive them.
std::vector<TableColumn> table_columns(const std::vector<Candidate>& results);

void print(Output& out, const Ranking& ranking, Format format);

}  // namespace tune
