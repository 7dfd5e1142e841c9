#pragma once

#include <libtune/api/request.hpp>
#include <libtune/study/studies.hpp>

#include "http.hpp"
#include "routes.hpp"

namespace tune::service {

/// By Join.
inline constexpr std::array<std::string_view, 3> join_names{"never", "active", "latest"};

std::vector<Route> study_routes();

/// The search of a stored study, from the request that made it.
Search stored_search(const std::string& definition, Store& store, const api::Caller& caller);

/// Answers for / and for all under /v1/studies.
Response answer_study(const Request& request, Store& store, Studies& studies,
                      const api::Caller& caller);

}  // namespace tune::service
