#include <libtune/device/detect.hpp>

#include <libtune/base/error.hpp>
#include <libtune/device/catalogue.hpp>
#include <libtune/os/library.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tune {
namespace {

// The values of CUdevice_attribute, which are part of the driver's binary interface.
enum class Attribute : std::uint8_t {
  max_threads_per_block = 1,
  shared_bytes_per_block = 8,
  registers_per_block = 12,
  clock_khz = 13,
  sm_count = 16,
  memory_clock_khz = 36,
  memory_bus_bits = 37,
  l2_bytes = 38,
  max_threads_per_sm = 39,
  capability_major = 75,
  capability_minor = 76,
  shared_bytes_per_sm = 81,
  registers_per_sm = 82,
  shared_bytes_per_block_opt_in = 97,
  max_blocks_per_sm = 106,
  reserved_shared_bytes_per_block = 111,
};

void check_driver(const Library& driver, int status) {
  if (status == 0) return;
  const char* text = nullptr;
  driver.function<int(int, const char**)>("cuGetErrorString")(status, &text);
  throw Error(
      fmt::format("the NVIDIA driver finds no usable GPU: {} (error {}); name a device from 'tune "
                  "devices' instead",
                  text != nullptr ? text : "no reason given", status));
}

Device detect_device(const Library& driver, int ordinal) {
  int handle = 0;
  check_driver(driver, driver.function<int(int*, int)>("cuDeviceGet")(&handle, ordinal));
  std::array<char, 256> name{};
  check_driver(driver, driver.function<int(char*, int, int)>("cuDeviceGetName")(
                           name.data(), name.size() - 1, handle));
  const auto get = [&](Attribute attribute) {
    int value = 0;
    check_driver(driver, driver.function<int(int*, int, int)>("cuDeviceGetAttribute")(
                             &value, static_cast<int>(attribute), handle));
    return value;
  };

  Architecture a = find_architecture(
      fmt::format("{}.{}", get(Attribute::capability_major), get(Attribute::capability_minor)));
  // Memory moves data on both edges of its clock.
  Device device{.id = name.data(),
                .driver_names = {name.data()},
                .sm_count = get(Attribute::sm_count),
                .boost_mhz = get(Attribute::clock_khz) / 1e3,
                .memory_bandwidth_gbs =
                    2.0 * get(Attribute::memory_clock_khz) * get(Attribute::memory_bus_bits) / 8e6,
                .l2_mib = get(Attribute::l2_bytes) / 1048576.0,
                .source = "the installed driver"};
  for (const Device& product : products()) {
    if (product.sm_count == device.sm_count && product.architecture.name == a.name &&
        std::ranges::count(product.driver_names, name.data()) > 0) {
      device = product;
    }
  }
  a.max_threads_per_block = get(Attribute::max_threads_per_block);
  a.max_warps_per_sm = get(Attribute::max_threads_per_sm) / a.warp_size;
  a.max_blocks_per_sm = get(Attribute::max_blocks_per_sm);
  a.registers_per_sm = get(Attribute::registers_per_sm);
  a.registers_per_block = get(Attribute::registers_per_block);
  a.shared_bytes_per_sm = get(Attribute::shared_bytes_per_sm);
  a.shared_bytes_per_block = get(Attribute::shared_bytes_per_block);
  a.shared_bytes_per_block_opt_in =
      std::max(a.shared_bytes_per_block, get(Attribute::shared_bytes_per_block_opt_in));
  a.reserved_shared_bytes_per_block = get(Attribute::reserved_shared_bytes_per_block);
  device.architecture = a;
  return device;
}

}  // namespace

std::vector<Device> detect_devices() {
  const std::optional<Library> driver = Library::open("libcuda.so.1");
  if (!driver) {
    throw Error(
        "no NVIDIA driver is installed (libcuda.so.1 does not load); name a device from 'tune "
        "devices' instead");
  }
  check_driver(*driver, driver->function<int(unsigned)>("cuInit")(0));
  int count = 0;
  check_driver(*driver, driver->function<int(int*)>("cuDeviceGetCount")(&count));
  if (count == 0)
    throw Error("the NVIDIA driver finds no GPU; name a device from 'tune devices' instead");
  std::vector<Device> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal)
    devices.push_back(detect_device(*driver, ordinal));
  return devices;
}

}  // namespace tune
