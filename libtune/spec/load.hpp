#pragma once

#include <libtune/device/device.hpp>
#include <libtune/space/config.hpp>
#include <libtune/spec/read_kernel.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tune {

/// Receives what the user should know but that is not part of the answer.
using Notify = std::function<void(const std::string&)>;

struct DeviceRequest {
  std::string name{};
  std::optional<int> sm_count{};
  /// "18,18,16".
  std::optional<std::string> gpc_layout{};
};

Device load_device(const DeviceRequest& request);

/// Parts of a spec, as typed on a command line.
struct SpecAdditions {
  /// "NAME=a,b,c" each.
  std::vector<std::string> parameters{};
  std::vector<std::string> constraints{};
  /// Up to three expressions, with commas between them.
  std::optional<std::string> block{};
  std::optional<std::string> grid{};
  std::optional<std::string> dynamic_shared_bytes{};
  std::optional<std::string> kernel{};
  std::vector<std::string> include{};
  std::vector<std::string> options{};
};

struct KernelRequest {
  /// Also a CUDA file, which the additions then describe.
  std::string spec{};
  /// "name=value" each.
  std::vector<std::string> settings{};
  /// A CSV file of the configurations to consider, if not all.
  std::optional<std::string> only{};
  Sections sections = Sections::all;
  SpecAdditions additions{};
};

/// `facts` are those of the device, which value lists may use.
Kernel load_kernel(const KernelRequest& request, const NamedValues& facts, const Notify& notify);

/// From assignments such as "bx=32,by=4" or "bx=32 by=4".
NamedValues parse_config(const std::vector<std::string>& assignments);

/// Problem values, as axes that say what kind of value a column of them holds.
Axes problem_axes(const NamedValues& problem);

void notify_of_missing_columns(const std::string& file, const Axes& parameters,
                               const std::vector<std::string>& columns, const Notify& notify);

/// The parameters' value lists, without the work of looking at the constraints.
Axes axes_of(SpaceDescription space, const NamedValues& facts);

}  // namespace tune
