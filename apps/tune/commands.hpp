#pragma once

#include <libtune/api/command.hpp>
#include <libtune/api/request.hpp>

#include <string>
#include <vector>

namespace tune::cli {

inline constexpr api::Option store_option{
    .name = "store",
    .type = api::Type::text,
    .value = "FILE",
    .help = "the SQLite store (default: libtune/store.sqlite in $XDG_DATA_HOME or ~/.local/share)"};
std::string store_path_of(const api::Request& request);

// These two need the network, which the library has no part in.
const api::Command& search_command();
const api::Command& serve_command();

// Not for users: it is how libtune runs kernels in a process of its own.
inline constexpr const char* gpu_worker_command = "gpu-worker";
inline std::vector<std::string> gpu_worker() { return {"/proc/self/exe", gpu_worker_command}; }
const api::Command& calibrate_command();

using Commands = std::vector<const api::Command*>;
std::string man_page(const Commands& commands);
std::string bash_completion(const Commands& commands);

}  // namespace tune::cli
