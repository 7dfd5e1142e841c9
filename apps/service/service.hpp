#pragma once

#include <libtune/jobs/search.hpp>

namespace tune::service {

struct ServiceOptions {
  std::string address{};
  int port = 0;
  std::string store{};
  std::vector<std::string> hosts{};
  /// For one request.
  double time_limit_s = 0;
};

void run_service(const ServiceOptions& options, const Notify& notify);

struct RemoteStudy {
  std::size_t budget = 0;
  /// Workers that give the same label share a study.
  std::string label{};
  Studies::Join join = Studies::Join::active;
  SearchOptions search{};
  bool warm_start_from_store = false;
};

/// Makes or joins a study on a server. Its calls wait for a server that is restarting.
StudyLink link_to(const std::string& url, const Kernel& kernel, const Device& device,
                  const RemoteStudy& study, const Notify& notify);

}  // namespace tune::service
