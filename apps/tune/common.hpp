#pragma once

#include "command.hpp"

#include <libtune/base/run.hpp>
#include <libtune/binary/inspect.hpp>
#include <libtune/cuda/compiler.hpp>
#include <libtune/rank/rank.hpp>
#include <libtune/spec/load.hpp>

/// The options that several commands have, and what they stand for.
namespace tune::cli {

using Options = std::vector<Option>;
Options concatenated(std::initializer_list<Options> parts);

Options device_options();
Device device_of(const Arguments& arguments);

Option devices_option();
std::vector<std::string> device_names(const Arguments& arguments);
std::vector<Device> devices_of(const Arguments& arguments);

Option set_option();
Options kernel_options();
KernelRequest kernel_request(const Arguments& arguments, const std::string& spec);

Option store_option();
std::string store_path(const Arguments& arguments);

Options run_options();
RunOptions run_of(const Arguments& arguments);

/// The first format is the default.
Option format_option(const std::vector<Format>& formats);
Format format_of(const Arguments& arguments, const std::vector<Format>& formats);

Options compile_options();
/// Nothing unless --compile is given, or the spec is a CUDA file and NVRTC is there.
std::optional<CompileOptions> compile_options_of(const Arguments& arguments, const Kernel& kernel);

Options hint_options();
LaunchHints hints_of(const Arguments& arguments);

/// --top, --expand and --spread.
Options result_options();
RankOptions rank_options_of(const Arguments& arguments, const Kernel& kernel);

}  // namespace tune::cli
