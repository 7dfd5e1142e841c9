#include <libtune/measure/timings.hpp>

#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

namespace tune {
namespace {

struct NamedMeasurement {
  std::string name;
  Measurement measurement;
};

void pack_after(std::string& last_name, const NamedMeasurement& each, PackedValues& packed) {
  const auto shared =
      static_cast<std::size_t>(std::ranges::mismatch(last_name, each.name).in1 - last_name.begin());
  packed.add_count(shared);
  packed.add_text(each.name.substr(shared));
  pack(each.measurement, packed);
  last_name = each.name;
}

// `name` is that of the one before, and becomes this one's.
void unpack_after(PackedValues::Reader& reader, std::string& name, Measurement& measurement) {
  name.resize(reader.count());
  name += reader.text();
  unpack(reader, measurement);
}

// The first half of a merge sort, whose runs take far less memory than their items would.
struct SortedRuns {
  static constexpr std::size_t run_size = 1024;

  void add(NamedMeasurement each) {
    waiting.push_back(std::move(each));
    if (waiting.size() == run_size) end_run();
  }

  void end_run() {
    if (waiting.empty()) return;
    std::vector<std::size_t> order(waiting.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) -> auto& { return waiting[i].name; });
    runs.push_back({packed.size_bytes(), waiting.size()});
    std::string last_name;
    for (const std::size_t i : order) pack_after(last_name, waiting[i], packed);
    waiting.clear();
  }

  struct Run {
    std::size_t start = 0;
    std::size_t size = 0;
  };
  std::vector<NamedMeasurement> waiting;
  std::vector<Run> runs;
  PackedValues packed;
};

// Repeats stay in the order in which they came.
void merge(const SortedRuns& sorted, const std::function<void(const NamedMeasurement&)>& take) {
  struct Head {
    PackedValues::Reader reader;
    std::size_t unread = 0;
    NamedMeasurement next{};
  };
  std::vector<Head> heads;
  heads.reserve(sorted.runs.size());
  const auto is_later = [](const Head* a, const Head* b) {
    return std::tie(a->next.name, a) > std::tie(b->next.name, b);
  };
  std::priority_queue<Head*, std::vector<Head*>, decltype(is_later)> earliest;
  const auto advance = [&](Head* head) {
    if (head->unread == 0) return;
    --head->unread;
    unpack_after(head->reader, head->next.name, head->next.measurement);
    earliest.push(head);
  };
  for (const auto& [start, size] : sorted.runs)
    advance(&heads.emplace_back(Head{PackedValues::Reader(sorted.packed, start), size}));
  while (!earliest.empty()) {
    Head* head = earliest.top();
    earliest.pop();
    take(head->next);
    advance(head);
  }
}

void add_repeat(Timing& timing, const Measurement& measurement) {
  const Timing& details = measurement.details;
  if (!measurement.time_ms) {
    timing.is_skipped = details.is_skipped;
    timing.reason = details.reason;
  } else if (details.summary && !timing.has_time()) {
    timing.summary = details.summary;
  } else {
    // Several summaries of one entry each count as a run.
    if (const auto summary = std::exchange(timing.summary, std::nullopt))
      timing.runs_ms.push_back(summary->mean_ms);
    timing.runs_ms.insert(timing.runs_ms.end(), details.runs_ms.begin(), details.runs_ms.end());
    if (details.runs_ms.empty()) timing.runs_ms.push_back(*measurement.time_ms);
  }
}

}  // namespace

Timings::Timings(const std::function<void(const Add&)>& add_all) {
  SortedRuns sorted;
  add_all([&](std::string name, const Measurement& measurement) {
    sorted.add({std::move(name), {{}, measurement.time_ms, measurement.details}});
    ++size_;
  });
  sorted.end_run();
  std::string last_name;
  merge(sorted, [&](const NamedMeasurement& each) { pack_after(last_name, each, packed_); });
}

Timings::Cursor::Cursor(const Timings& timings) : reader_(timings.packed_), unread_(timings.size_) {
  read_ahead();
  advance();
}

void Timings::Cursor::read_ahead() {
  has_next_ = unread_ > 0;
  if (!has_next_) return;
  --unread_;
  unpack_after(reader_, next_name_, next_);
}

void Timings::Cursor::advance() {
  has_ended_ = !has_next_;
  name_ = next_name_;
  timing_ = {};
  for (; has_next_ && next_name_ == name_; read_ahead()) add_repeat(timing_, next_);
}

}  // namespace tune
