#include <libtune/io/print_search.hpp>

#include <libtune/core/limits.hpp>
#include <libtune/core/text.hpp>
#include <libtune/io/html/page.hpp>
#include <libtune/io/html/plot.hpp>
#include <libtune/io/print_list.hpp>

#include <fmt/format.h>

namespace tune {
namespace {

std::string title_of(const SearchReport& report) {
  return printable(fmt::format("{} on {}{}{}", report.kernel, report.device,
                               report.problem.empty() ? "" : ", " + to_string(report.problem),
                               report.study == 0 ? "" : fmt::format(" (study {})", report.study)));
}

std::string outcome_of(const SearchReport& report) {
  const Trial* best = report.best();
  return printable(fmt::format("{} of {} trials; ", report.trials.size(),
                               report.budget.value_or(report.trials.size())) +
                   (best == nullptr
                        ? "nothing has run"
                        : fmt::format("the best is {:.6g} ms, with {}", best->time_ms.value_or(0),
                                      to_string(best->config))));
}

void print_t4(Output& out, const SearchReport& report) {
  JsonWriter writer(out);
  writer.value([&] {
    writer.field("schema_version", "1.0.0");
    writer.field("metadata", NamedValues{{"timeunit", "milliseconds"},
                                         {"kernel", report.kernel},
                                         {"device", report.device}});
    writer.objects("results", report.trials, [&](const Trial& trial) {
      const std::vector<double> runs(trial.time_ms ? 1 : 0, trial.time_ms.value_or(0));
      writer.field("configuration", trial.config);
      writer.field("times", [&] { writer.field("runtimes", runs); });
      writer.field("invalidity", trial.time_ms ? "correct" : "runtime");
      writer.field("correctness", runs.size());
      writer.objects("measurements", runs, [&](double time_ms) {
        writer.field("name", "time");
        writer.field("value", time_ms);
        writer.field("unit", "ms");
      });
      writer.field("objectives", std::array{"time"});
    });
  });
}

}  // namespace

void write_fields(RecordWriter& writer, const Trial& trial) {
  writer.field("config", trial.config);
  writer.field("time_ms", trial.time_ms);
  writer.field("status", trial.time_ms ? "ok" : "failed");
  writer.field("failure", when(!trial.time_ms, trial.failure));
}

void write_summary(RecordWriter& writer, const SearchReport& report) {
  writer.field("study", when(report.study != 0, report.study));
  writer.field("kernel", report.kernel);
  writer.field("device", report.device);
  writer.field("problem", report.problem);
  writer.field("budget", report.budget);
  writer.field("measured", report.trials.size());
  writer.field("best",
               when(report.best() != nullptr, [&] { write_fields(writer, *report.best()); }));
}

void write_fields(RecordWriter& writer, const SearchReport& report) {
  write_summary(writer, report);
  writer.objects("trials", report.trials, [&](const Trial& trial) { write_fields(writer, trial); });
}

Trial trial_from(const Field& record) {
  record.allow_only({"config", "time_ms", "status", "failure"});
  Trial trial{record.at("config").named_values()};
  if (const auto time = record.find("time_ms")) trial.time_ms = time->number();
  if (const auto failure = record.find("failure")) trial.failure = failure->text();
  if (trial.time_ms.has_value() == record.find("failure").has_value())
    record.fail("give either time_ms or a failure");
  if (trial.failure.size() > limits::text_bytes)
    record.fail(fmt::format("a failure's text is limited to {} bytes", limits::text_bytes));
  return trial;
}

SearchReport report_from(const Field& record) {
  SearchReport report{record.at("study").integer(1, INT64_MAX), record.at("kernel").text(),
                      record.at("device").text(), record.at("problem").named_values(),
                      record.at("budget").integer(0, INT64_MAX)};
  for (const Field& trial : record.at("trials").items()) report.trials.push_back(trial_from(trial));
  return report;
}

void print(Output& out, const SearchReport& report, Format format) {
  if (format == Format::json) return print_json(out, report);
  if (format == Format::csv) return print_records(out, "trials", report.trials, format);
  if (format == Format::t4) return print_t4(out, report);
  std::vector<TableColumn> columns{
      {"trial", [](std::size_t row) { return std::to_string(row + 1); }}};
  const auto add = column_adder(columns, report.trials);
  for (std::size_t p = 0; !report.trials.empty() && p < report.trials[0].config.size(); ++p) {
    add(report.trials[0].config[p].name,
        [p](const Trial& t) { return to_string(t.config.at(p).value); });
  }
  add("ms",
      [](const Trial& t) { return t.time_ms ? fmt::format("{:#.5g}", *t.time_ms) : "failed"; });
  add("", [best = report.best()](const Trial& t) { return &t == best ? "best" : t.failure; }, true);
  out << title_of(report) << "\n\n";
  print_table(out, columns, report.trials.size());
  out << '\n' << outcome_of(report) << '\n';
}

void print_studies_page(Output& out, const std::vector<SearchReport>& reports) {
  html::begin_page(out, "Studies");
  if (reports.empty()) html::paragraphs(out, {"There are none yet."});
  for (const SearchReport& report : reports) {
    html::heading(out, title_of(report));
    html::paragraphs(out, {outcome_of(report)});
    html::Plot plot{"The best so far", "trials", "ms"};
    double best_ms = HUGE_VAL;
    for (std::size_t i = 0; i < report.trials.size(); ++i) {
      best_ms = std::min(best_ms, report.trials[i].time_ms.value_or(HUGE_VAL));
      if (best_ms < HUGE_VAL) plot.points.push_back({static_cast<double>(i + 1), best_ms});
    }
    if (!plot.points.empty()) html::plots(out, {plot});
  }
  html::end_page(out);
}

}  // namespace tune
