#include <libtune/report/print_devices.hpp>

#include <libtune/base/text.hpp>
#include <libtune/device/schema.hpp>
#include <libtune/format/text_table.hpp>
#include <libtune/report/detail/print_list.hpp>

#include <fmt/format.h>

namespace tune {
namespace {

auto field_writer(RecordWriter& writer) {
  return [&writer]<class Member>(const Key& key, const Member& member) {
    const bool unknown = key.may_be_unknown() && member == Member{};
    writer.field(key.name, when(!unknown, member));
  };
}

template <class Item, class Member>
TableColumn column(const char* title, const std::vector<Item>& items, Member Item::* member) {
  constexpr bool number = std::is_arithmetic_v<Member>;
  return {title,
          [&items, member](std::size_t row) {
            return items[row].*member == Member{} ? "-" : fmt::to_string(items[row].*member);
          },
          !number};
}

}  // namespace

void write_fields(RecordWriter& writer, const Architecture& architecture) {
  for_each_architecture_field(architecture, field_writer(writer));
}

void write_fields(RecordWriter& writer, const Device& device) {
  writer.field("id", device.id);
  for_each_product_field(device, field_writer(writer));
  writer.field("architecture", [&] { write_fields(writer, device.architecture); });
}

std::string describe(const Device& device) {
  std::vector<std::string> details;
  if (device.id != device.architecture.name) details.push_back(device.architecture.name);
  if (device.sm_count > 0) details.push_back(fmt::format("{} SMs", device.sm_count));
  if (!device.reference_part.empty()) details.push_back("reference part " + device.reference_part);
  return printable(details.empty() ? device.id : device.id + " (" + join(details) + ")");
}

void print(Output& out, const std::vector<Device>& devices, Format format) {
  if (format != Format::table) return print_records(out, "devices", devices, format);
  print_table(
      out,
      {column("id", devices, &Device::id),
       {"capability", [&](std::size_t row) { return devices[row].architecture.name; }, true},
       column("SMs", devices, &Device::sm_count),
       column("MHz", devices, &Device::boost_mhz),
       column("GB/s", devices, &Device::memory_bandwidth_gbs),
       column("L2 MiB", devices, &Device::l2_mib),
       column("fp16 TFLOPS", devices, &Device::tensor_fp16_tflops),
       {"driver's name", [&](std::size_t row) { return join(devices[row].driver_names); }, true}},
      devices.size());
}

void print(Output& out, const std::vector<Architecture>& architectures, Format format) {
  if (format != Format::table) return print_records(out, "architectures", architectures, format);
  print_table(out,
              {column("capability", architectures, &Architecture::name),
               column("warp", architectures, &Architecture::warp_size),
               column("warps/SM", architectures, &Architecture::max_warps_per_sm),
               column("blocks/SM", architectures, &Architecture::max_blocks_per_sm),
               column("registers/SM", architectures, &Architecture::registers_per_sm),
               column("shared/SM", architectures, &Architecture::shared_bytes_per_sm),
               column("shared/block", architectures, &Architecture::shared_bytes_per_block_opt_in),
               column("cluster", architectures, &Architecture::max_cluster_non_portable),
               column("family", architectures, &Architecture::family)},
              architectures.size());
}

}  // namespace tune
