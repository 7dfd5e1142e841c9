#include <libtune/api/artifact_record.hpp>
#include <libtune/api/kernel_options.hpp>
#include <libtune/base/text.hpp>
#include <libtune/format/json_writer.hpp>
#include <libtune/os/interrupt.hpp>
#include <libtune/report/print_search.hpp>

#include "access.hpp"
#include "service.hpp"
#include "study_routes.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace tune::service {
namespace {

const std::string answer_name = "the server's answer";

struct Remote {
  std::string authority;
  Notify notify;

  [[nodiscard]] Document once(const char* method, const std::string& target,
                              const std::string& body) const {
    const auto [host, port] = host_and_port(authority);
    const std::string token = token_for(host, port);
    const Response response =
        fetch(host, port, {method, target, authority, std::nullopt, "Bearer " + token, body});
    Document answer = parse_json(response.body, answer_name);
    if (response.status < 300) return answer;
    const std::string message =
        "the server says: " + printable(Field(answer, answer_name).at("error").text());
    // A server that has just restarted has a new token.
    if (response.status == 503 || token != token_for(host, port)) throw Unavailable(message);
    throw Error(message);
  }

  Document call(const char* method, const std::string& target, const std::string& body,
                int patience_s = 120) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(patience_s);
    for (bool first = true;; first = false) {
      try {
        return once(method, target, body);
      } catch (const Unavailable& error) {
        if (std::chrono::steady_clock::now() > deadline || pending_interrupt() != 0) throw;
        if (first) notify(error.what() + std::string("; trying again"));
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
      }
    }
  }
};

// The best and an even draw of the rest, so that a whole sweep fits in a request.
std::vector<Trial> thinned(std::vector<Trial> run, std::size_t about) {
  std::erase_if(run, [](const Trial& trial) { return !trial.time_ms; });
  std::ranges::stable_sort(run, {}, &Trial::time_ms);
  std::vector<Trial> kept;
  for (std::size_t i = 0; i < run.size(); i += i < about / 2 ? 1 : 1 + 2 * run.size() / about)
    kept.push_back(run[i]);
  return kept;
}

std::string creation(const Kernel& kernel, const Device& device, const RemoteStudy& study) {
  return json_text([&](RecordWriter& writer) {
    api::write_portable(writer, kernel, device);
    if (study.search.compile)
      writer.field("compiled",
                   [&] { api::write_compiles(writer, kernel, device, study.search.compile); });
    writer.field("budget", study.terms.budget);
    writer.field("retry_failures", study.terms.retry_failures);
    writer.field("trust_outliers", study.search.trust_outliers);
    writer.field("source_digest", study.context.source);
    writer.field("seed", study.search.seed);
    writer.field("label", study.context.label);
    writer.field("join", join_names[static_cast<std::size_t>(study.terms.join)]);
    writer.field("warm_start_from_store", study.warm_start_from_store);
    writer.key("warm_start");
    writer.open(RecordWriter::Nest::list);
    for (const std::vector<Trial>& run : study.search.warm_start) {
      writer.open(RecordWriter::Nest::list);
      for (const Trial& trial : thinned(run, 4096 / study.search.warm_start.size() + 1))
        writer.value([&] { write_fields(writer, trial); });
      writer.close(RecordWriter::Nest::list);
    }
    writer.close(RecordWriter::Nest::list);
  });
}

}  // namespace

StudyLink link_to(const std::string& url, const Kernel& kernel, const Device& device,
                  const RemoteStudy& study, const Notify& notify) {
  const std::vector<std::string> parts = split(url, "/");
  if (parts.size() != 2 || parts[0] != "http:")
    throw Error("a server's address is http://HOST:PORT, not " + quote(url));
  const Remote remote{parts[1], notify};
  const Document created = remote.call("POST", "/v1/studies", creation(kernel, device, study), 5);
  const Field summary(created, answer_name);
  const std::string path =
      "/v1/studies/" + std::to_string(summary.at("study").integer(1, INT64_MAX));
  const std::string identity = summary.at("identity").text();
  const auto body = [identity](const auto& write_more) {
    return json_text([&](RecordWriter& writer) {
      writer.field("identity", identity);
      write_more(writer);
    });
  };

  StudyLink link;
  link.ask = [=, confirm = study.confirm] {
    const Document document =
        remote.call("POST", path + "/ask",
                    body([&](RecordWriter& writer) { writer.field("confirm", confirm); }));
    const Field answer(document, answer_name);
    Offer offer{.finished = answer.at("finished").boolean()};
    if (const auto repeat = answer.find("repeat"))
      offer.repeat = static_cast<std::size_t>(repeat->integer(0, INT32_MAX));
    for (const Field& candidate : answer.at("candidates").items())
      offer.candidates.push_back(candidate.named_values());
    return offer;
  };
  link.renew = [=](const NamedValues& config) {
    try {
      std::ignore =
          remote.once("POST", path + "/renew",
                      body([&](RecordWriter& writer) { writer.field("config", config); }));
    } catch (const Unavailable&) {
      return;  // the measurement goes on, and its tell waits for the server
    }
  };
  link.tell = [=](const Trial& trial, std::size_t repeat) {
    const Document answer = remote.call("POST", path + "/tell", body([&](RecordWriter& writer) {
                                          write_fields(writer, trial);
                                          writer.field("repeat", repeat);
                                        }));
    return Field(answer, answer_name).at("recorded").boolean();
  };
  link.give_back = [=](const std::vector<NamedValues>& configs) {
    remote.call("POST", path + "/give_back",
                body([&](RecordWriter& writer) { writer.field("configs", configs); }));
  };
  link.report = [=] {
    return report_from({remote.call("GET", path + "?identity=" + identity, ""), answer_name});
  };
  return link;
}

}  // namespace tune::service
