#include <libtune/device/device.hpp>

#include <libtune/base/error.hpp>
#include <libtune/device/schema.hpp>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ostream>

namespace tune {

NamedValues device_facts(const Device& device) {
  NamedValues facts{{"device.id", device.id}, {"device.architecture", device.architecture.name}};
  constexpr std::size_t usual_count = 96;
  facts.reserve(usual_count);
  const std::string& name = device.architecture.name;
  facts.push_back({"device.capability", name.starts_with("sm_") ? parse_value(name.substr(3)) : 0});
  facts.push_back({"device.vendor", device.architecture.vendor});
  const auto add = [&]<class Member>(const Key& key, const Member& member) {
    if constexpr (std::is_arithmetic_v<Member>) {
      if (member != 0 || !key.may_be_unknown())
        facts.push_back({fmt::format(FMT_COMPILE("device.{}"), key.name), member});
    }
  };
  for_each_architecture_field(device.architecture, add);
  for_each_product_field(device, add);
  return facts;
}

int require_sm_count(const Device& device) {
  if (device.sm_count > 0) return device.sm_count;
  throw Error("the catalogue has no " + device.id +
              " product to take an SM count from; give --sm-count");
}

Device with_sm_count(Device device, int sm_count) {
  if (sm_count < 1 || sm_count > most_sms) {
    throw Error(fmt::format("the SM count must be from 1 to {}, not {}", most_sms, sm_count));
  }
  if (sm_count == device.sm_count) return device;
  if (device.sm_count > 0)
    device.tensor_fp16_tflops *= static_cast<double>(sm_count) / device.sm_count;
  device.sm_count = sm_count;
  device.gpc_count = 0;
  device.cluster_gpc_layout.clear();
  return device;
}

Device with_gpc_layout(Device device, std::vector<int> sms) {
  if (sms.empty() || std::ranges::min(sms) < 1 ||
      std::accumulate(sms.begin(), sms.end(), 0.0) > require_sm_count(device)) {
    throw Error(
        fmt::format("a GPC layout must be positive numbers of SMs that add up to at most {}",
                    require_sm_count(device)));
  }
  device.cluster_gpc_layout = std::move(sms);
  std::erase(device.unconfirmed, "cluster_gpc_layout");
  return device;
}

std::ostream& operator<<(std::ostream& out, const Device& device) { return out << device.id; }

}  // namespace tune
