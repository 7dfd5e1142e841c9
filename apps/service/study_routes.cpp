#include "study_routes.hpp"

#include <libtune/core/text.hpp>
#include <libtune/io/json_writer.hpp>
#include <libtune/io/print_search.hpp>
#include <libtune/jobs/search.hpp>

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

Response create(const Field& body, const std::string& text, Store& store, Studies& studies,
                const RequestRules& rules) {
  body.allow_only(
      kernel_keys({"budget", "seed", "warm_start", "warm_start_from_store", "label", "join"}));
  const auto budget = static_cast<std::size_t>(body.at("budget").integer(1, limits::trials));
  const auto* join =
      std::ranges::find(join_names, body.find("join") ? body.at("join").text() : "never");
  if (join == join_names.end()) body.at("join").fail("expected never, active or latest");
  const Kernel kernel = kernel_in(body, rules);
  const std::int64_t study =
      studies.open(search_in(body, rules, runs_from_store(body, store, kernel.name)), budget,
                   study_identity(kernel, device_in(body, rules),
                                  body.find("label") ? body.at("label").text() : ""),
                   text, static_cast<Studies::Join>(join - join_names.begin()));
  return record([&](RecordWriter& writer) { write_summary(writer, store.report(study)); }, 201);
}

double lease_in(const Field& body) {
  const auto lease = body.find("lease_s");
  if (lease && !(lease->number() > 0 && lease->number() <= 86'400))
    lease->fail("a lease is above zero and at most a day");
  return lease ? lease->number() : usual_lease_s;
}

Response change(const std::string& action, std::int64_t study, const Field& body,
                Studies& studies) {
  if (action == "tell")
    return record(NamedValues{{"recorded", studies.tell(study, trial_from(body))}});
  if (action == "renew") {
    body.allow_only({"config", "lease_s"});
    studies.renew(study, body.at("config").named_values(), lease_in(body));
    return record(NamedValues());
  }
  if (action != "ask") throw NotFound("a study takes ask, renew and tell");
  body.allow_only({"count", "lease_s"});
  const Offer offer = studies.ask(
      study, body.find("count") ? static_cast<std::size_t>(body.at("count").integer(1, 256)) : 1,
      lease_in(body));
  return record([&](RecordWriter& writer) {
    writer.field("candidates", offer.candidates);
    writer.field("finished", offer.finished);
  });
}

Response view(const std::string& action, const SearchReport& report) {
  if (action == "best") return record([&](RecordWriter& writer) { write_summary(writer, report); });
  static const std::map<std::string, Format> formats{{"", Format::json},
                                                     {"export", Format::t4},
                                                     {"export?format=t4", Format::t4},
                                                     {"export?format=csv", Format::csv}};
  const auto format = formats.find(action);
  if (format == formats.end())
    throw NotFound("a study has best, export?format=t4 and export?format=csv");
  Output out;
  print(out, report, format->second);
  return {200, out.take(),
          format->second == Format::csv ? "text/csv; charset=utf-8" : "application/json"};
}

}  // namespace

std::vector<std::vector<Trial>> runs_from_store(const Field& request, Store& store,
                                                const std::string& kernel) {
  const auto wanted = request.find("warm_start_from_store");
  return wanted && wanted->boolean() ? stored_runs(store, kernel)
                                     : std::vector<std::vector<Trial>>();
}

Response answer_study(const Request& request, Store& store, Studies& studies,
                      const RequestRules& rules) {
  const bool post = request.method == "POST";
  if (!post && request.method != "GET") return error_response(405, "studies take GET and POST");
  const std::vector<std::string> parts = split(request.target, "/");
  if (parts.size() < 2) {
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
              : view(action, store.report(*study));
}

}  // namespace tune::service
