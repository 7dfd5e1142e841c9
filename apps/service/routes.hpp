#pragma once

#include <libtune/api/command.hpp>

#include <string>
#include <vector>

namespace tune::service {

struct Route {
  /// With {study} for a study's number.
  std::string_view path;
  std::string_view method;
  std::string_view summary;
  /// The fields of its body.
  api::Options options{};
  /// Set if the route is just that command.
  const api::Command* command = nullptr;
  bool needs_token = false;
};

const std::vector<Route>& routes();

/// The OpenAPI document of all routes.
std::string openapi_text();

}  // namespace tune::service
