#include "routes.hpp"

#include <libtune/api/request.hpp>
#include <libtune/base/version.hpp>

#include "study_routes.hpp"

#include <nlohmann/json.hpp>

namespace tune::service {
namespace {

using Json = nlohmann::ordered_json;

Route command_route(std::string_view path, std::string_view method, const api::Command& command) {
  return {.path = path,
          .method = method,
          .summary = command.summary,
          .options = command.options,
          .command = &command};
}

Json schema_of(const api::Option& option) {
  using api::Type;
  Json integer{{"type", "integer"},
               {"minimum", static_cast<std::int64_t>(option.least)},
               {"maximum", static_cast<std::int64_t>(option.most)}};
  switch (option.type) {
    case Type::flag:
    case Type::flag_either: return {{"type", "boolean"}};
    case Type::flag_on: return {{"type", "boolean"}, {"default", true}};
    case Type::integer: return integer;
    case Type::number:
      return {{"type", "number"}, {"minimum", option.least}, {"maximum", option.most}};
    case Type::text: return {{"type", "string"}};
    case Type::texts:
      return {{"type", Json::array({"string", "array"})}, {"items", {{"type", "string"}}}};
    case Type::integers: return {{"type", "array"}, {"items", integer}};
    case Type::sizes:
    case Type::expressions:
      return {{"type", Json::array({"integer", "string", "array"})}, {"maxItems", 3}};
    case Type::bytes: return {{"type", Json::array({"integer", "string"})}};
    case Type::assignments:
    case Type::structured: break;
  }
  return {{"type", Json::array({"object", "array", "string"})}};
}

Json body_of(const api::Options& options) {
  Json schema{{"type", "object"}, {"additionalProperties", false}};
  for (const api::Option* option : options) {
    if (!reaches(*option, api::Interface::http)) continue;
    Json& property = schema["properties"][std::string(option->name)] = schema_of(*option);
    property["description"] = option->help;
    if (option->is_required) schema["required"].push_back(option->name);
  }
  return {{"content", {{"application/json", {{"schema", schema}}}}}};
}

Json operation_of(const Route& route) {
  Json operation{{"summary", route.summary}};
  if (route.path.find("{study}") != std::string_view::npos)
    operation["parameters"].push_back(
        {{"name", "study"}, {"in", "path"}, {"required", true}, {"schema", {{"type", "integer"}}}});
  if (route.method == "POST") operation["requestBody"] = body_of(route.options);
  if (route.needs_token) operation["security"].push_back({{"token", Json::array()}});
  operation["responses"]["2XX"]["description"] = "The answer";
  operation["responses"]["default"]["description"] = "An object whose `error` gives the cause";
  return operation;
}

}  // namespace

const std::vector<Route>& routes() {
  static const std::vector<Route> all = [] {
    std::vector<Route> list{command_route("/v1/occupancy", "POST", api::occupancy_command()),
                            command_route("/v1/rank", "POST", api::rank_command()),
                            command_route("/v1/batch", "POST", api::batch_command()),
                            command_route("/v1/explain", "POST", api::explain_command()),
                            command_route("/v1/devices", "GET", api::devices_command()),
                            {"/healthz", "GET", "Say whether the server is up."},
                            {"/metrics", "GET", "Give Prometheus metrics."},
                            {"/openapi.json", "GET", "Give this document."}};
    for (Route route : study_routes()) {
      route.needs_token = true;
      list.push_back(std::move(route));
    }
    return list;
  }();
  return all;
}

std::string openapi_text() {
  Json document{{"openapi", "3.1.0"}, {"info", {{"title", "libtune"}, {"version", version()}}}};
  for (const Route& route : routes())
    document["paths"][std::string(route.path)][route.method == "GET" ? "get" : "post"] =
        operation_of(route);
  document["components"]["securitySchemes"]["token"] = {{"type", "http"}, {"scheme", "bearer"}};
  return document.dump(2) + "\n";
}

}  // namespace tune::service
