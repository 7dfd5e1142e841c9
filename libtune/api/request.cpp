#include <libtune/api/request.hpp>

#include <libtune/base/parallel.hpp>
#include <libtune/device/catalogue.hpp>
#include <libtune/device/device_file.hpp>
#include <libtune/occupancy/launch_text.hpp>
#include <libtune/report/print_batch.hpp>
#include <libtune/report/print_devices.hpp>
#include <libtune/report/print_explanation.hpp>
#include <libtune/report/print_occupancy.hpp>
#include <libtune/report/print_ranking.hpp>
#include <libtune/report/print_search.hpp>
#include <libtune/spec/load.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace tune {
namespace {

bool is_whole_file(const std::string& text) { return text.find('\n') != std::string::npos; }

std::optional<int> int_in(const Field& request, std::string_view key, int least,
                          int most = INT32_MAX) {
  const auto field = request.find(key);
  return field ? std::optional(static_cast<int>(field->integer(least, most))) : std::nullopt;
}

bool flag_in(const Field& request, std::string_view key, bool otherwise = false) {
  const auto field = request.find(key);
  return field ? field->boolean() : otherwise;
}

std::optional<Dimensions> sizes_in(const Field& request, std::string_view key) {
  const std::vector<Field> given = request.each_of(key);
  Dimensions sizes = one_by_one;
  if (given.size() > sizes.size()) request.at(key).fail("expected one to three sizes");
  for (std::size_t i = 0; i < given.size(); ++i) sizes[i] = given[i].integer(1, INT64_MAX);
  return when(!given.empty(), sizes);
}

// Finding one by a driver's name or a capability parses the whole catalogue.
Device remembered_device(const std::string& name) {
  thread_local std::unordered_map<std::string, Device> known;
  if (const auto found = known.find(name); found != known.end()) return found->second;
  if (known.size() > 256 || name.size() > 256) known.clear();
  return known.emplace(name, find_in_catalogue(name)).first->second;
}

bool is_formula(const Field& request, std::string_view key) {
  const auto field = request.find(key);
  return field && is_text(field->value());
}

SharedBytes shared_bytes_in(const Field& request, const char* key) {
  if (is_formula(request, key)) return parse_shared_bytes(request.at(key).text(), key);
  return [bytes = int_in(request, key, 0).value_or(0)](int) { return bytes; };
}

}  // namespace

std::vector<std::string> kernel_keys(std::vector<std::string> more) {
  more.insert(more.end(), {"spec", "set", "only", "device", "sm_count", "gpc_layout"});
  return more;
}

Device device_in(const Field& request, const RequestRules& rules) {
  const std::string& name = request.at("device").text();
  Device device = is_whole_file(name) ? parse_device(name, "device")
                  : rules.may_read_files && names_outside_catalogue(name) ? find_device(name)
                                                                          : remembered_device(name);
  if (const auto sm_count = int_in(request, "sm_count", 1))
    device = with_sm_count(std::move(device), *sm_count);
  std::vector<int> layout;
  for (const Field& sms : request.each_of("gpc_layout"))
    layout.push_back(static_cast<int>(sms.integer(0, INT32_MAX)));
  return layout.empty() ? device : with_gpc_layout(std::move(device), std::move(layout));
}

Kernel kernel_in(const Field& request, const RequestRules& rules) {
  const Field spec = request.at("spec");
  Kernel kernel = spec.kind() == Document::Kind::table ? kernel_from(spec)
                  : is_whole_file(spec.text())         ? parse_kernel(spec.text())
                  : rules.may_read_files               ? read_kernel(spec.text())
                                                       : read_template(spec.text());
  const auto settings = request.find("set");
  for (const Field& setting : settings ? settings->entries() : std::vector<Field>()) {
    const bool is_list = setting.kind() == Document::Kind::list;
    if (is_list && set_values(kernel.space, {setting.key(), setting.values()})) continue;
    set_value(kernel.space, setting.key(), setting.value());
  }
  if (const auto only = request.find("only")) set_rows(kernel.space, rows_from(*only));
  return kernel;
}

RankOptions rank_options_in(const Field& request, const RequestRules& rules, const Kernel& kernel) {
  RankOptions options{.expand = flag_in(request, "expand"), .run = rules.run};
  if (const auto top = request.find("top")) {
    const bool all = top->value() == Value("all") && rules.most_results == limits::results;
    options.top = all ? all_results
                      : static_cast<std::size_t>(
                            top->integer(1, static_cast<std::int64_t>(rules.most_results)));
  }
  options.spread =
      flag_in(request, "spread", !request.find("cover") && spreads_by_default(kernel, options));
  return options;
}

Search search_in(const Field& request, const RequestRules& rules,
                 std::vector<std::vector<Trial>> more_runs) {
  SearchOptions options{static_cast<std::uint64_t>(int_in(request, "seed", 0).value_or(0)),
                        std::move(more_runs), rules.run, flag_in(request, "trust_outliers")};
  for (const Field& run : request.each_of("warm_start")) {
    std::vector<Trial>& trials = options.warm_start.emplace_back();
    for (const Field& trial : run.items()) trials.push_back(trial_from(trial));
  }
  return {kernel_in(request, rules), device_in(request, rules), std::move(options)};
}

void write_request(RecordWriter& writer, const Kernel& kernel, const Device& device) {
  writer.field("spec", [&] { write_fields(writer, kernel); });
  // A device file cannot say that it only stands in for a capability.
  const bool stands_in = !device.reference_part.empty() && device == find_in_catalogue(device.id);
  writer.field("device", stands_in ? device.id : to_toml(device));
}

bool is_quick_occupancy(const Field& request) {
  return request.find("block") && !request.find("advice") && !is_formula(request, "shared") &&
         !is_formula(request, "static_shared") && !is_whole_file(request.at("device").text());
}

void answer_occupancy(const Field& request, const RequestRules& rules, RecordWriter& writer) {
  static const std::vector<std::string> keys{
      "device",  "block",       "registers", "shared",      "static_shared", "grid",
      "cluster", "barriers",    "carveout",  "max_threads", "opt_in",        "agprs",
      "sgprs",   "keep_blocks", "advice",    "sm_count",    "gpc_layout"};
  request.allow_only(keys);

  const Block resources{.registers = int_in(request, "registers", 0).value_or(0),
                        .barriers = int_in(request, "barriers", 0).value_or(1),
                        .carveout = int_in(request, "carveout", -1, 100).value_or(-1),
                        .max_threads = int_in(request, "max_threads", 1).value_or(0),
                        .opt_in = flag_in(request, "opt_in", true),
                        .accumulator_registers = int_in(request, "agprs", 0).value_or(0),
                        .scalar_registers = int_in(request, "sgprs", 0).value_or(0)};
  const auto block = sizes_in(request, "block");
  const bool advice = flag_in(request, "advice");
  const OccupancyAnswer result = answer(
      device_in(request, rules),
      {.launch = {block.value_or(one_by_one), resources, sizes_in(request, "grid"),
                  sizes_in(request, "cluster").value_or(one_by_one)},
       .sweep = !block,
       .shared = {shared_bytes_in(request, "shared"), shared_bytes_in(request, "static_shared")},
       .registers_known = request.find("registers").has_value(),
       .keep_blocks = int_in(request, "keep_blocks", 1),
       .advise = advice});
  if (advice) return write_in_full(writer, result);
  write_fields(writer, result);
  writer.field("can_launch", result.report.refusals.empty());
}

void answer_rank(const Field& request, const RequestRules& rules, RecordWriter& writer) {
  request.allow_only(kernel_keys({"top", "expand", "spread"}));
  const Kernel kernel = kernel_in(request, rules);
  write_fields(writer,
               rank(kernel, device_in(request, rules), rank_options_in(request, rules, kernel)));
}

void answer_batch(const Field& request, const RequestRules& rules, RecordWriter& writer) {
  request.allow_only(kernel_keys({"top", "expand", "spread", "problems", "cover"}));
  const Kernel kernel = kernel_in(request, rules);
  const RankOptions options = rank_options_in(request, rules, kernel);
  const Ranker ranker(kernel, device_in(request, rules), options);
  std::vector<WeightedProblem> problems;
  const bool weighted = find_value(ranker.kernel().space.problem, "weight") == nullptr;
  for (const Field& row : request.at("problems").items()) {
    WeightedProblem& problem = problems.emplace_back(WeightedProblem{row.named_values()});
    if (weighted &&
        std::erase_if(problem.values, [](const NamedValue& v) { return v.name == "weight"; }) > 0)
      problem.weight = row.at("weight").number();
  }
  const auto most = int_in(request, "cover", 1);
  if (options.top != all_results &&
      problems.size() * (most ? 1 : options.top) > rules.most_results) {
    throw Error(fmt::format("problems times top is limited to {}", rules.most_results));
  }
  if (most) {
    const std::size_t cells = limits::cover_cells / limits::results * rules.most_results;
    return write_fields(writer, cover(ranker, problems, static_cast<std::size_t>(*most),
                                      rules.run.threads, std::max<std::size_t>(cells, 25'000'000)));
  }
  std::vector<Ranking> rankings(problems.size());
  std::vector<std::string> faults(problems.size());
  parallel_for(problems.size(), rules.run.threads, [&](std::size_t p) {
    try {
      rankings[p] = ranker.rank(problems[p].values);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      faults[p] = error.what();
    }
  });
  writer.objects("answers", std::views::iota(std::size_t{0}, problems.size()), [&](std::size_t p) {
    faults[p].empty() ? write_fields(writer, rankings[p]) : writer.field("error", faults[p]);
  });
}

void answer_explain(const Field& request, const RequestRules& rules, RecordWriter& writer) {
  request.allow_only(kernel_keys({"config"}));
  write_fields(writer, explain(kernel_in(request, rules), device_in(request, rules),
                               request.at("config").named_values(), rules.run));
}

void answer_devices(const Field& /*request*/, const RequestRules& /*rules*/, RecordWriter& writer) {
  writer.objects("devices", products(),
                 [&](const Device& device) { write_fields(writer, device); });
}

}  // namespace tune
