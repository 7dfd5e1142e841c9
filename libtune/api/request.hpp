#pragma once

#include <libtune/base/limits.hpp>
#include <libtune/format/document.hpp>
#include <libtune/format/record.hpp>
#include <libtune/occupancy/question.hpp>
#include <libtune/rank/cover.hpp>
#include <libtune/search/search.hpp>

/// Requests as the service and the Python package take them: a table of named fields.
/// docs/service.md lists the fields.
namespace tune {

struct RequestRules {
  /// Whether a spec or a device may be a path, or the installed GPU.
  bool may_read_files = false;
  std::size_t most_results = limits::results;
  RunOptions run{};
};

/// The keys that kernel_in() and device_in() read, and then `more`.
std::vector<std::string> kernel_keys(std::vector<std::string> more = {});

Device device_in(const Field& request, const RequestRules& rules);
Kernel kernel_in(const Field& request, const RequestRules& rules);
/// Its keys are top, expand and spread.
RankOptions rank_options_in(const Field& request, const RequestRules& rules, const Kernel& kernel);
/// Its own keys are seed, warm_start and trust_outliers.
Search search_in(const Field& request, const RequestRules& rules,
                 std::vector<std::vector<Trial>> more_runs = {});
/// The fields of a request that kernel_in() and device_in() read back as these.
void write_request(RecordWriter& writer, const Kernel& kernel, const Device& device);

/// Each writes the fields of its answer.
void answer_occupancy(const Field& request, const RequestRules& rules, RecordWriter& writer);
void answer_rank(const Field& request, const RequestRules& rules, RecordWriter& writer);
void answer_batch(const Field& request, const RequestRules& rules, RecordWriter& writer);
void answer_explain(const Field& request, const RequestRules& rules, RecordWriter& writer);
void answer_devices(const Field& request, const RequestRules& rules, RecordWriter& writer);

/// Whether an occupancy request takes only microseconds.
bool is_quick_occupancy(const Field& request);

}  // namespace tune
