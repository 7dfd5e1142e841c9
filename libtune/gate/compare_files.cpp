#include <libtune/gate/gates.hpp>

#include <libtune/base/text.hpp>
#include <libtune/measure/entry_keys.hpp>

#include <utility>

namespace tune {
namespace {

// A gate cannot vouch for what it did not see.
Recording read_whole_recording(const std::string& path) {
  Recording recording = read_recording(path);
  if (recording.cut_short && !recording.is_open_cache)
    throw Error({path}, "the file is cut short, so entries may be missing");
  return recording;
}

}  // namespace

GateReport compare_job(const std::string& before, const std::string& after,
                       const std::vector<std::string>& keys, const CompareOptions& options,
                       const Notify& notify) {
  Recording old_run = read_whole_recording(before);
  Recording new_run = read_whole_recording(after);
  EntryKeys chosen = keys.empty() ? infer_keys(old_run, new_run) : EntryKeys{keys};
  std::erase(chosen.left_out, "");
  if (!chosen.left_out.empty()) {
    notify(printable(
        (new_run.time_column.empty() ? "" : "only " + new_run.time_column + " is compared; ") +
        "entries are told apart by " + (chosen.keys.empty() ? "nothing" : join(chosen.keys)) +
        ", and not by " + join(chosen.left_out) + "; --key chooses otherwise"));
  }
  // Each recording is let go as soon as it has served.
  Timings new_timings = timings_of(std::exchange(new_run, {}), chosen.keys);
  Timings old_timings = timings_of(std::exchange(old_run, {}), chosen.keys);
  return compare(std::move(old_timings), std::move(new_timings), options);
}

}  // namespace tune
