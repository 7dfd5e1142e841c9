#pragma once

#include <libtune/api/request.hpp>
#include <libtune/study/studies.hpp>

#include "http.hpp"

namespace tune::service {

/// By Join.
inline constexpr std::array<std::string_view, 3> join_names{"never", "active", "latest"};

/// None unless the request asks for a warm start from the store.
std::vector<std::vector<Trial>> runs_from_store(const Field& request, Store& store,
                                                const std::string& kernel);

/// Answers for / and for all under /v1/studies.
Response answer_study(const Request& request, Store& store, Studies& studies,
                      const RequestRules& rules);

}  // namespace tune::service
