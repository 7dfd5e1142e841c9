#include "study_routes.hpp"

#include <libtune/api/study_identity.hpp>
#include <libtune/base/text.hpp>
#include <libtune/format/json_writer.hpp>
#include <libtune/report/print_search.hpp>
#include <libtune/study/benchmark.hpp>

#include <algorithm>

namespace tune::service {
namespace {

template <class Write>
Response record(const Write& write, int status = 200) {
  return {status, json_text(write)};
}

std::vector<SearchReport> latest_reports(Store& store) {
  std::vector<SearchReport> reports;
  for (const std::int64_t study : store.studies(100)) reports.push_back(store.report(study));
  return reports;
}

std::string text_in(const Field& body, std::string_view key, const char* otherwise = "") {
  const auto field = body.find(key);
  return field ? field->text() : otherwise;
}

bool is_true_in(const Field& body, std::string_view key) {
  const auto field = body.find(key);
  return field && field->boolean();
}

std::size_t count_in(const Field& body, std::string_view key, std::int64_t least,
                     std::int64_t most) {
  const auto field = body.find(key);
  return static_cast<std::size_t>(field ? field->integer(least, most) : least);
}

Response create(const Field& body, const std::string& text, Store& store, Studies& studies,
                const RequestRules& rules) {
  body.allow_only(kernel_keys({"budget", "seed", "warm_start", "warm_start_from_store", "label",
                               "join", "retry_failures", "trust_outliers", "source_digest"}));
  const auto* join = std::ranges::find(join_names, text_in(body, "join", "never"));
  if (join == join_names.end()) body.at("join").fail("expected never, active or latest");
  const Kernel kernel = kernel_in(body, rules);
  const Device device = device_in(body, rules);
  const StudyContext context{.label = text_in(body, "label"),
                             .source = text_in(body, "source_digest")};
  const StudyTerms terms{
      .budget = static_cast<std::size_t>(body.at("budget").integer(1, limits::trials)),
      .identity = study_identity(kernel, device, context),
      .join = static_cast<Join>(join - join_names.begin()),
      .retry_failures = is_true_in(body, "retry_failures")};
  if (terms.join == Join::latest) adopt_older_study(store, kernel, device, context);
  const StudyKey study =
      studies.open(search_in(body, rules, runs_from_store(body, store, kernel.name)), text, terms);
  return record([&](RecordWriter& writer) { write_summary(writer, store.report(study.number)); },
                201);
}

double lease_in(const Field& body) {
  const auto lease = body.find("lease_s");
  if (lease && !(lease->number() > 0 && lease->number() <= 86'400))
    lease->fail("a lease is above zero and at most a day");
  return lease ? lease->number() : usual_lease_s;
}

Response change(const std::string& action, std::int64_t number, const Field& body,
                Studies& studies) {
  const StudyKey study{number, text_in(body, "identity")};
  if (action == "tell") {
    const bool recorded = studies.tell(study, trial_from(body, {"identity", "repeat"}),
                                       count_in(body, "repeat", 0, INT32_MAX));
    return record(NamedValues{{"recorded", recorded}});
  }
  if (action == "renew") {
    body.allow_only({"identity", "config", "lease_s"});
    studies.renew(study, body.at("config").named_values(), lease_in(body));
    return record(NamedValues());
  }
  if (action == "give_back") {
    body.allow_only({"identity", "configs"});
    std::vector<NamedValues> configs;
    for (const Field& config : body.at("configs").items()) configs.push_back(config.named_values());
    studies.give_back(study, configs);
    return record(NamedValues());
  }
  if (action != "ask") throw NotFound("a study takes ask, renew, tell and give_back");
  body.allow_only({"identity", "count", "lease_s", "confirm"});
  const Offer offer = studies.ask(study, count_in(body, "count", 1, 256), lease_in(body),
                                  is_true_in(body, "confirm"));
  return record([&](RecordWriter& writer) {
    writer.field("candidates", offer.candidates);
    if (offer.repeat > 0) writer.field("repeat", offer.repeat);
    writer.field("finished", offer.finished);
  });
}

Response view(const std::string& action, const Request& request, const SearchReport& report) {
  require_identity({report.study, request.query_value("identity").value_or("")}, report.identity);
  if (action == "best") return record([&](RecordWriter& writer) { write_summary(writer, report); });
  if (!action.empty() && action != "export") throw NotFound("a study has best and export");
  static const std::map<std::string, Format> formats{
      {"json", Format::json}, {"t4", Format::t4}, {"csv", Format::csv}};
  const auto format = formats.find(
      action.empty() ? "json" : lower_case(request.query_value("format").value_or("t4")));
  if (format == formats.end()) throw Error("the format must be t4, csv or json");
  Output out;
  print(out, report, format->second);
  return {200, out.take(),
          format->second == Format::csv ? "text/csv; charset=utf-8" : "application/json"};
}

}  // namespace

std::vector<std::vector<Trial>> runs_from_store(const Field& request, Store& store,
                                                const std::string& kernel) {
  return is_true_in(request, "warm_start_from_store") ? stored_runs(store, kernel)
                                                      : std::vector<std::vector<Trial>>();
}

Response answer_study(const Request& request, Store& store, Studies& studies,
                      const RequestRules& rules) {
  const bool post = request.method == "POST";
  if (!post && request.method != "GET") return error_response(405, "studies take GET and POST");
  const std::vector<std::string> parts = split(request.path(), "/");
  if (parts.size() < 2) {
    if (post) return error_response(405, "this route takes GET");
    Output out;
    print_studies_page(out, latest_reports(store));
    return {200, out.take(), "text/html; charset=utf-8"};
  }
  const std::string name = "request";
  const Document document = parse_json(request.body.empty() ? "{}" : request.body, name);
  if (parts.size() == 2 && post)
    return create({document, name}, request.body, store, studies, rules);
  if (parts.size() == 2) {
    return record([&](RecordWriter& writer) {
      writer.objects("studies", latest_reports(store),
                     [&](const SearchReport& report) { write_summary(writer, report); });
    });
  }
  const Value number = parse_value(parts[2]);
  const auto* study = std::get_if<std::int64_t>(&number);
  if (study == nullptr || parts.size() > 4) throw NotFound("there is no such study");
  const std::string action = parts.size() > 3 ? parts[3] : "";
  return post ? change(action, *study, {document, name}, studies)
              : view(action, request, store.report(*study));
}

}  // namespace tune::service
