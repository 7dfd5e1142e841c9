#pragma once

#include <libtune/study/benchmark.hpp>
#include <libtune/study/identity.hpp>

namespace tune::service {

struct ServiceOptions {
  std::string address{};
  int port = 0;
  std::string store{};
  std::vector<std::string> hosts{};
  /// For one request.
  double time_limit_s = 0;
  /// For all requests together. Nothing: a share of what the process may use.
  std::optional<std::int64_t> memory_bytes{};
};

void run_service(const ServiceOptions& options, const Notify& notify);

struct RemoteStudy {
  /// The server works the identity out.
  StudyTerms terms{};
  StudyContext context{};
  SearchOptions search{};
  bool warm_start_from_store = false;
  bool confirm = true;
};

/// Makes or joins a study on a server. Its calls wait for a server that is restarting.
StudyLink link_to(const std::string& url, const Kernel& kernel, const Device& device,
                  const RemoteStudy& study, const Notify& notify);

}  // namespace tune::service
