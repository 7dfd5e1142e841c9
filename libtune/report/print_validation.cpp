#include <libtune/report/print_validation.hpp>

#include <libtune/base/text.hpp>
#include <libtune/format/html_page.hpp>
#include <libtune/format/html_plot.hpp>
#include <libtune/report/detail/print_list.hpp>
#include <libtune/report/print_devices.hpp>
#include <libtune/report/print_occupancy.hpp>

#include <fmt/format.h>

namespace tune {
namespace {

std::vector<TableColumn> quality_columns(const Validation& validation) {
  const auto& rows = validation.qualities;
  const auto shown = [](const std::optional<double>& x) {
    return x ? fmt::format("{:.3f}", *x) : "-";
  };
  std::vector<TableColumn> columns{
      {"picks by", [&](std::size_t i) { return rows[i].method; }, true}};
  for (std::size_t k = 0; k < pick_counts.size(); ++k) {
    columns.push_back({fmt::format("best of {}", pick_counts[k]),
                       [&rows, k, shown](std::size_t i) { return shown(rows[i].best_of[k]); }});
  }
  if (validation.problems > 1) {
    columns.push_back({"first, 5th percentile", [&rows, shown](std::size_t i) {
                         return shown(rows[i].first_pick_5th_percentile);
                       }});
  }
  columns.push_back(
      {"Spearman", [&rows, shown](std::size_t i) { return shown(rows[i].spearman); }});
  return columns;
}

std::vector<std::string> findings_of(const Validation& v) {
  std::vector<std::string> lines{
      "Quality is the best recorded time over the best time among the picks; a pick that failed "
      "counts as 0.",
      fmt::format(
          "Ranked as launchable but recorded as failed: {}, with {} among the {} leading picks.",
          grouped(v.ranked_but_failed), grouped(v.failed_picks), grouped(v.picks)),
      fmt::format("Ruled out by a constraint or a limit but recorded with a time: {}.",
                  grouped(v.ruled_out_but_ran))};
  if (v.time_ratio && v.time_error)
    lines.push_back(
        fmt::format("Estimated over measured time: {:.2f}, with an error of {:.0f}% (medians).",
                    *v.time_ratio, 100 * *v.time_error));
  return lines;
}

html::Plot scatter_of(const Validation& validation) {
  constexpr std::size_t most_marks = 20;
  html::Plot plot{.title = "Measured time against the estimate",
                  .x_label = validation.time_ratio ? "estimated time, ms" : "score",
                  .y_label = "measured time, ms",
                  .style = html::Plot::Style::scatter};
  for (const auto& [score, time_ms] : validation.points) plot.points.push_back({score, time_ms});
  for (const auto& [score, time_ms] : validation.first_picks) {
    if (validation.problems <= most_marks) plot.marks.push_back({score, time_ms});
  }
  if (!plot.marks.empty()) plot.title += ", with first picks marked";
  return plot;
}

}  // namespace

void write_fields(RecordWriter& writer, const Quality& quality) {
  writer.field("method", quality.method);
  for (std::size_t k = 0; k < pick_counts.size(); ++k)
    writer.field(fmt::format("quality_at_{}", pick_counts[k]), quality.best_of[k]);
  writer.field("first_pick_5th_percentile", quality.first_pick_5th_percentile);
  writer.field("spearman", quality.spearman);
}

void write_fields(RecordWriter& writer, const Validation& validation) {
  writer.field("kernel", validation.kernel);
  write_device_summary(writer, validation.device);
  writer.field("problems", validation.problems);
  writer.field("configurations", validation.configurations);
  for (const Quality& quality : validation.qualities)
    writer.field(quality.method, [&] { write_fields(writer, quality); });
  writer.field("ranked_but_failed", validation.ranked_but_failed);
  writer.field("leading_picks", validation.picks);
  writer.field("leading_picks_failed", validation.failed_picks);
  writer.field("ruled_out_but_ran", validation.ruled_out_but_ran);
  writer.field("estimated_over_measured", validation.time_ratio);
  writer.field("time_error", validation.time_error);
}

void print(Output& out, const Validation& validation, Format format) {
  if (format == Format::csv) return print_records(out, "", validation.qualities, format);
  if (format == Format::json) return print_json(out, validation);
  const std::string title =
      printable(fmt::format("{} on {}: {} recorded configurations of {}", validation.kernel,
                            describe(validation.device), grouped(validation.configurations),
                            counted(static_cast<double>(validation.problems), "problem")));
  if (format == Format::html) {
    html::begin_page(out, title);
    html::table(out, quality_columns(validation), validation.qualities.size());
    html::paragraphs(out, findings_of(validation));
    html::heading(out, "Every configuration that ran");
    html::plots(out, {scatter_of(validation)});
    return html::end_page(out);
  }
  print_table(out << title << "\n\n", quality_columns(validation), validation.qualities.size());
  out << '\n' << join(findings_of(validation), "\n") << '\n';
}

}  // namespace tune
