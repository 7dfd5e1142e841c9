#include <libtune/report/print_gate.hpp>

#include <libtune/base/text.hpp>
#include <libtune/format/html_page.hpp>
#include <libtune/report/detail/print_list.hpp>

#include <fmt/format.h>

#include <array>
#include <functional>

namespace tune {
namespace {

constexpr std::array verdicts_by_urgency{Verdict::fail, Verdict::waived, Verdict::inconclusive,
                                         Verdict::note, Verdict::pass};

std::string gate_summary(const GateReport& report) {
  std::vector<std::string> parts;
  for (const Verdict verdict : verdicts_by_urgency) {
    if (report.count(verdict) > 0)
      parts.push_back(fmt::format("{} {}", report.count(verdict), to_string(verdict)));
  }
  return (report.passed() ? "Passed: " : "FAILED: ") + join(parts);
}

// The most urgent first, without those of which there is nothing to say.
void for_each_shown(const GateReport& report, const std::function<void(const Finding&)>& show) {
  for (const Verdict verdict : verdicts_by_urgency) {
    report.for_each(verdict, [&](const Finding& finding) {
      if (!finding.message.empty()) show(finding);
    });
  }
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text))
    escaped +=
        std::string(std::string_view("\\`*_[]<>|&!#~@:").find(c) != std::string_view::npos ? "\\"
                                                                                           : "") +
        c;
  return escaped;
}

void print_markdown(Output& out, const GateReport& report) {
  out << "### " << markdown_text(report.title) << "\n\n"
      << gate_summary(report)
      << "\n\n| Verdict | Subject | Finding | Mend |\n| --- | --- | --- | --- |\n";
  for_each_shown(report, [&](const Finding& f) {
    out << fmt::format("| {} | {} | {} | {} |\n", to_string(f.verdict), markdown_text(f.subject),
                       markdown_text(f.message), markdown_text(f.mend));
  });
}

void print_junit(Output& out, const GateReport& report) {
  const std::size_t failures = report.count(Verdict::fail);
  out << fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"{}\" "
      "tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
      html::escaped(report.title), report.size(), failures,
      report.size() - failures - report.count(Verdict::pass));
  report.for_each(std::nullopt, [&](const Finding& f) {
    out << fmt::format("<testcase classname=\"tune.{}\" name=\"{}\">", f.rule,
                       html::escaped(f.subject));
    if (f.verdict != Verdict::pass) {
      out << fmt::format("<{0} message=\"{1}\">{2}</{0}>",
                         f.verdict == Verdict::fail ? "failure" : "skipped",
                         html::escaped(f.message), html::escaped(f.mend));
    }
    out << "</testcase>\n";
  });
  out << "</testsuite>\n</testsuites>\n";
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  return std::array{"pass", "fail", "waived", "inconclusive",
                    "note"}[static_cast<std::size_t>(verdict)];
}

void write_fields(RecordWriter& writer, const GateReport& report) {
  writer.field("title", report.title);
  writer.field("passed", report.passed());
  writer.key("findings");
  writer.open(RecordWriter::Nest::list);
  report.for_each(std::nullopt, [&](const Finding& finding) {
    writer.value([&] {
      writer.field("subject", finding.subject);
      writer.field("verdict", finding.verdict);
      writer.field("rule", finding.rule);
      writer.field("message", finding.message);
      writer.field("mend", when(!finding.mend.empty(), finding.mend));
      for (const auto& [name, value] : finding.figures) writer.field(name, value);
    });
  });
  writer.close(RecordWriter::Nest::list);
}

void print(Output& out, const GateReport& report, Format format) {
  if (format == Format::json) return print_json(out, report);
  if (format == Format::markdown) return print_markdown(out, report);
  if (format == Format::junit) return print_junit(out, report);
  out << report.title << "\n\n";
  for_each_shown(report, [&](const Finding& f) {
    out << fmt::format("{:<12} {}: {}\n",
                       f.verdict == Verdict::fail ? "FAIL" : to_string(f.verdict),
                       printable(f.subject), printable(f.message));
    if (!f.mend.empty())
      out << fmt::format("{:<12} {}{}\n", "", f.verdict == Verdict::fail ? "To mend it: " : "",
                         printable(f.mend));
  });
  out << gate_summary(report) << '\n';
}

}  // namespace tune
