#pragma once

#include <libtune/format/document.hpp>
#include <libtune/format/record.hpp>
#include <libtune/rank/rank.hpp>

/// What a compiler has said, for those who compile elsewhere: a Python function, or a worker whose
/// server may not compile.
namespace tune::api {

/// From a table of resources, or one with a `failure`. Null is a failure too.
Artifact artifact_from(const Field& record);

/// Runs the funnel, and writes the fields from which replayed_stage() makes it take the same
/// course.
void write_compiles(RecordWriter& writer, const Kernel& kernel, const Device& device,
                    const CompileStage& stage);
CompileStage replayed_stage(const Field& record);

}  // namespace tune::api
