#pragma once

#include <libtune/api/request.hpp>
#include <libtune/search/search.hpp>

/// What sets a search up, for the command, Python and the service's studies.
namespace tune::api {

inline constexpr Option budget_option{
    .name = "budget",
    .type = Type::integer,
    .value = "N",
    .help = "the configurations to measure (the command's default: 20)",
    .least = 1,
    .most = limits::trials};

/// With the spec's, the device's and the compiler's.
Options search_options();

/// All but the runs that wants_stored_runs() asks for.
SearchOptions search_options_of(const Request& request, const Kernel& kernel, const Device& device);
bool wants_stored_runs(const Request& request);

}  // namespace tune::api
