#include <libtune/report/print_ranking.hpp>

#include <libtune/base/text.hpp>
#include <libtune/format/csv_writer.hpp>
#include <libtune/format/html_page.hpp>
#include <libtune/report/detail/occupancy_plots.hpp>
#include <libtune/report/detail/print_list.hpp>
#include <libtune/report/print_devices.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tune {
namespace {

template <class Number>
std::string or_unknown(const std::optional<Number>& number) {
  return number ? std::to_string(*number) : "unknown";
}

// What holds for at least one result. It is gathered in one pass, since each pass over a long list
// works its results out again.
struct AnyResult {
  bool has_variants = false;
  bool has_forecast_time = false;
  bool has_compiler_evidence = false;
  bool has_forecast_resources = false;
  bool lacks_registers = false;
  bool lacks_shared_bytes = false;
  bool spills = false;
  bool needs_shared_opt_in = false;
  bool assumes_gpc_layout = false;
  bool needs_cluster_opt_in = false;
};

AnyResult any_result_of(const ResultList& results) {
  AnyResult any;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Candidate& result = results[i];
    any.has_variants |= result.variants != 1;
    any.has_forecast_time |= result.work_origin == Origin::estimated;
    any.has_compiler_evidence |= result.registers_origin >= Origin::compiled;
    any.has_forecast_resources |= result.registers_origin == Origin::estimated;
    any.lacks_registers |= !result.registers();
    any.lacks_shared_bytes |= !result.shared_bytes();
    any.spills |= result.spilled_registers > 0;
    any.needs_shared_opt_in |= result.occupancy.needs_opt_in;
    if (!result.cluster_fit) continue;
    any.assumes_gpc_layout |= result.cluster_fit->layout_is_assumed;
    any.needs_cluster_opt_in |= result.cluster_fit->needs_non_portable_opt_in;
  }
  return any;
}

// Empty if nothing ties.
std::string describe_ties(const Ranking& ranking, const ResultList& results) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> ties;
  if (ranking.tied_for_first > 1)
    ties.push_back(grouped(ranking.tied_for_first) + " results tie for first");
  for (std::size_t first = 0, last = 0; first < results.size() && !ranking.is_spread;
       first = ++last) {
    const double score = results[first].score;
    while (last + 1 < results.size() && results[last + 1].score == score) ++last;
    if (last == first || (first == 0 && ranking.tied_for_first > 1)) continue;
    if (ties.size() == most_named) {
      ties.emplace_back("more tie below");
      break;
    }
    ties.push_back(
        fmt::format("ranks {} {} {} tie", first + 1, last == first + 1 ? "and" : "to", last + 1));
  }
  return ties.empty() ? "" : "The model cannot tell all of them apart: " + join(ties) + ".";
}

// Where the scores come from, and what they rest on.
std::vector<std::string> describe_work(const Ranking& ranking, Origin origin,
                                       const AnyResult& any) {
  if (origin == Origin::declared)
    return {
        "Times are estimates from the spec's [work], and are better for ordering than as figures."};
  std::vector<std::string> notes{
      origin == Origin::unknown
          ? "The score comes from the launch alone and from rules of thumb, 1 at best. Compiling "
            "the kernel's source, or a [work] section, picks much better."
          : "Times are estimates from the compiled kernel, and are better for ordering than as "
            "figures."};
  if (any.has_forecast_time)
    notes.emplace_back("A time after ~ is forecast from those of other configurations.");
  constexpr std::size_t most_shown = 4;
  if (!ranking.compilation) return notes;
  const std::vector<std::string>& own = ranking.compilation->analysis_notes;
  for (std::size_t i = 0; i < std::min(own.size(), most_shown); ++i)
    notes.push_back((origin == Origin::unknown ? "The kernel is not analysed: " : "") +
                    printable(own[i]) + ".");
  if (own.size() > most_shown)
    notes.push_back(
        fmt::format("'tune profile' lists {} more such assumptions.", own.size() - most_shown));
  return notes;
}

void print_csv(Output& out, const Ranking& ranking, const ResultList& results) {
  CsvWriter writer(out, results.empty());
  for (std::size_t i = 0; i < results.size(); ++i)
    writer.value([&] { write_fields(writer, results[i]); });
  if (!results.empty()) return;
  auto axes = std::make_shared<Axes>();
  for (const std::string& name : ranking.parameters) axes->push_back({name, {0}});
  Candidate blank;
  blank.config = Config(axes, std::vector<std::uint32_t>(axes->size()));
  writer.value([&] { write_fields(writer, blank); });
}

std::vector<TableColumn> result_columns(const ResultList& results) {
  std::vector<TableColumn> columns;
  const AnyResult any = any_result_of(results);
  const auto add = [&](std::string title, auto cell, bool left_aligned = false) -> TableColumn& {
    return columns.emplace_back(
        TableColumn{std::move(title),
                    [results, cell](std::size_t row) { return cell(results[row]); }, left_aligned});
  };
  using Row = const Candidate&;
  add("rank", [](Row c) { return std::to_string(c.rank); });
  for (std::size_t p = 0; !results.empty() && p < results[0].config.size(); ++p) {
    const Axis& axis = results[0].config.axis(p);
    if (axis.values.size() > 1) add(axis.name, [p](Row c) { return to_string(c.config.value(p)); });
  }
  if (any.has_variants)
    add("variants", [](Row c) { return grouped(c.variants); }).need = Need::spare;
  add("block", [](Row c) { return describe(c.block); }).need = Need::minor;
  add("grid", [](Row c) { return describe(c.grid); }).need = Need::spare;
  if (!results.empty() && results[0].cluster_fit) {
    add("cluster", [](Row c) { return describe(c.cluster); }).need = Need::minor;
    add("idle SMs", [](Row c) {
      return std::to_string(c.cluster_fit.value_or(ClusterFit()).idle_sms);
    }).need = Need::spare;
  }
  if (any.has_compiler_evidence) {
    add("compiled", [](Row c) {
      return c.registers_origin == Origin::compiled ? "yes" : "no";
    }).need = Need::useful;
  }
  add("regs", [](Row c) { return or_unknown(c.registers()); }).need = Need::useful;
  add("shared", [](Row c) { return or_unknown(c.shared_bytes()); }).need = Need::useful;
  add("blocks/SM", [](Row c) { return std::to_string(c.occupancy.active_blocks_per_sm); }).need =
      Need::minor;
  add("occupancy", [](Row c) {
    return (c.occupancy_is_upper_bound() ? "<=" : "") + percent(c.occupancy.occupancy);
  }).need = Need::useful;
  add("waves", [](Row c) { return fmt::format("{:.2f}", c.waves.waves); }).need = Need::minor;
  if (any.spills) {
    add("spilled", [](Row c) { return std::to_string(c.spilled_registers); }).need = Need::useful;
  }
  const bool timed = !results.empty() && results[0].score_is_time;
  add(timed ? "est. ms" : "score", [](Row c) {
    return fmt::format("{}{:#.5g}", c.work_origin == Origin::estimated ? "~" : "", c.score);
  });
  if (timed)
    add("bottleneck", [](Row c) { return std::string(c.bottleneck()); }, true).need = Need::minor;
  add(
      "limited by", [](Row c) { return describe(c.occupancy.limiters()); }, true)
      .need = Need::spare;
  return columns;
}

void print_page(Output& out, const RankingView& view) {
  const auto& [ranking, results] = view;
  html::begin_page(out, heading(ranking));
  html::paragraphs(out, {describe(ranking.counts)});
  if (!results.empty()) {
    html::heading(out, "Leaders");
    html::table(out, result_columns(results), results.size());
    html::paragraphs(out, footnotes(view));
    const Candidate winner = results[0];
    const LaunchReport report = examine(ranking.device, winner.launch());
    html::heading(out, "The winner: " + to_string(winner.config));
    html::paragraphs(out, describe(ranking.device, report));
    html::table(out,
                {{"part of the score",
                  [&](std::size_t i) { return std::string(winner.breakdown[i].name); }, true},
                 {winner.score_is_time ? "est. ms" : "factor",
                  [&](std::size_t i) { return fmt::format("{:.4g}", winner.breakdown[i].value); }}},
                winner.breakdown.size());
    html::plots(out, html::occupancy_plots(
                         ranking.device, report,
                         sweep_block_sizes(ranking.device.architecture, winner.resources)));
  }
  html::end_page(out);
}

}  // namespace

std::string describe(const Counts& counts) {
  if (!counts.knows_launchable) {
    const std::string rejected = counts.knows_valid ? grouped(counts.cartesian - counts.valid) +
                                                          " rejected by the constraints; "
                                                    : "";
    return fmt::format(
        "{} configurations: {}those that cannot win were skipped, and --count-all counts them",
        grouped(counts.cartesian), rejected);
  }
  std::vector<std::string> reasons;
  for (std::size_t i = 0; i < limit_count; ++i) {
    if (counts.cannot_launch[i] == 0) continue;
    reasons.push_back(
        fmt::format("{}: {}", to_string(static_cast<Limit>(i)), grouped(counts.cannot_launch[i])));
  }
  return fmt::format(
      "{} configuration{}: {} rejected by the constraints, {} cannot launch{}, {} can",
      grouped(counts.cartesian), counts.cartesian == 1 ? "" : "s",
      grouped(counts.cartesian - counts.valid), grouped(counts.valid - counts.launchable),
      reasons.empty() ? "" : " (" + join(reasons) + ")", grouped(counts.launchable));
}

std::string describe(const CompilerInfo& compiler) {
  const std::string flags =
      compiler.flags_from.empty() ? "" : ", with flags from " + compiler.flags_from;
  return printable("The compiler is " + compiler.name + " " + compiler.version + ", for " +
                   compiler.target + flags + ".");
}

std::string heading(const Ranking& ranking) {
  return printable(ranking.kernel + " on " + describe(ranking.device) +
                   (ranking.problem.empty() ? "" : ", " + to_string(ranking.problem)));
}

std::vector<std::string> footnotes(const RankingView& view) {
  const auto& [ranking, results] = view;
  std::vector<std::string> notes;
  if (const auto& compilation = ranking.compilation) {
    constexpr std::size_t most_shown = 3;
    const auto& failures = compilation->failures;
    notes.push_back(fmt::format("Compiled {} now and took {} from the cache; {} failed.",
                                compilation->tried - compilation->from_cache,
                                compilation->from_cache, failures.size()));
    if (!compilation->compiler.name.empty()) notes.push_back(describe(compilation->compiler));
    for (const std::string& name : compilation->without_effect)
      notes.push_back(printable(name) +
                      " has no effect: it changes neither the compiled kernel, nor its launch, nor "
                      "its arguments.");
    for (std::size_t i = 0; i < std::min(failures.size(), most_shown); ++i) {
      notes.push_back(printable("Failed to compile " + to_string(failures[i].config) + ": " +
                                failures[i].message));
    }
  }
  if (!ranking.why_not_compiled.empty())
    notes.push_back("The source is not used: " + ranking.why_not_compiled);
  if (results.empty()) return notes;
  const AnyResult any = any_result_of(results);
  std::ranges::move(describe_work(ranking, results[0].work_origin, any), std::back_inserter(notes));
  if (!ranking.quality.empty()) notes.push_back(printable(ranking.quality));
  if (ranking.is_spread)
    notes.emplace_back(
        "The picks are spread: each is the best to try next if those above it are no better than "
        "estimated. --no-spread gives the strict order.");
  if (std::string ties = describe_ties(ranking, results); !ties.empty())
    notes.push_back(std::move(ties));
  if (any.has_forecast_resources) {
    notes.emplace_back(
        "The resources of results that were not compiled are estimates from those that were.");
  }
  if (any.lacks_registers || any.lacks_shared_bytes) {
    notes.push_back(fmt::format("{} unknown, so the occupancy is an upper bound.",
                                !any.lacks_shared_bytes ? "Registers are"
                                : !any.lacks_registers  ? "Shared memory is"
                                                        : "Registers and shared memory are"));
  }
  if (any.needs_shared_opt_in) {
    notes.push_back(fmt::format("Shared memory above {} bytes needs the opt-in.",
                                ranking.device.architecture.shared_bytes_per_block));
  }
  if (any.assumes_gpc_layout) {
    notes.emplace_back(
        "Resident clusters rest on an assumed GPC layout; --gpc-layout gives a card's own.");
  }
  if (any.needs_cluster_opt_in) {
    notes.push_back(fmt::format("Clusters above {} blocks need the non-portable opt-in.",
                                ranking.device.architecture.max_cluster_portable));
  }
  return notes;
}

std::vector<TableColumn> table_columns(const std::vector<Candidate>& results) {
  return result_columns(ResultList(results));
}

void print(Output& out, const RankingView& view, Format format) {
  const auto& [ranking, results] = view;
  if (format == Format::csv) return print_csv(out, ranking, results);
  if (format == Format::html) return print_page(out, view);
  if (format == Format::json) return print_json(out, view);
  out << heading(ranking) << '\n' << describe(ranking.counts) << '\n';
  if (results.empty()) {
    for (const std::string& note : footnotes(view)) out << note << '\n';
    return;
  }
  NamedValues fixed;
  const Config first = results[0].config;
  for (std::size_t p = 0; p < first.size(); ++p) {
    if (first.axis(p).values.size() == 1) fixed.push_back({first.name(p), first.value(p)});
  }
  if (!fixed.empty()) out << "In all of them: " << printable(to_string(fixed)) << '\n';
  out << '\n';
  print_table(out, result_columns(results), results.size());
  out << '\n';
  for (const std::string& note : footnotes(view)) out << note << '\n';
}

}  // namespace tune
