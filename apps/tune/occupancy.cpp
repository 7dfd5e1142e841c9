#include "common.hpp"

#include <libtune/occupancy/launch_text.hpp>
#include <libtune/report/print_occupancy.hpp>

namespace tune::cli {
namespace {

const std::vector occupancy_formats{Format::table, Format::json, Format::csv, Format::html};

Exit run_occupancy(const Arguments& arguments, Output& out) {
  const Format format = format_of(arguments, occupancy_formats);
  const auto dimensions = [&](const std::string& name) {
    return arguments.has(name)
               ? std::optional(parse_dimensions(arguments.required(name), "--" + name))
               : std::nullopt;
  };
  const Block resources{.registers = arguments.integer("registers", 0).value_or(0),
                        .barriers = arguments.integer("barriers", 0).value_or(1),
                        .carveout = arguments.integer("carveout", -1, 100).value_or(-1),
                        .max_threads = arguments.integer("max-threads", 1).value_or(0),
                        .opt_in = !arguments.has("no-opt-in"),
                        .accumulator_registers = arguments.integer("agprs", 0).value_or(0),
                        .scalar_registers = arguments.integer("sgprs", 0).value_or(0)};
  const OccupancyAnswer result =
      answer(device_of(arguments),
             {.launch = {dimensions("block").value_or(one_by_one), resources, dimensions("grid"),
                         dimensions("cluster").value_or(one_by_one)},
              .sweep = !arguments.has("block"),
              .shared = {parse_shared_bytes(arguments.text("shared").value_or("0"), "--shared"),
                         parse_shared_bytes(arguments.text("static-shared").value_or("0"),
                                            "--static-shared")},
              .registers_known = arguments.has("registers"),
              .keep_blocks = arguments.integer("keep-blocks", 1)});
  print(out, result, format);
  return result.report.refusals.empty() ? Exit::answer : Exit::negative;
}

}  // namespace

Command occupancy_command() {
  return {"occupancy",
          "--device DEVICE --registers R",
          0,
          0,
          "Examine one launch, or find the best block size.",
          concatenated(
              {device_options(),
               {{"block", "N|XxYxZ", "threads in a block; without it, every size is tried"},
                {"registers", "R", "registers a thread (AMD: VGPRs)"},
                {"shared", "BYTES",
                 "dynamic shared memory: 4096, 48KiB or an expression such as '8 * threads'"},
                {"static-shared", "BYTES", "static shared memory, in the same forms"},
                {"barriers", "N", "named barriers: the highest number used, plus one (default: 1)"},
                {"carveout", "PERCENT", "the preferred share of shared memory"},
                {"max-threads", "N", "the kernel's launch bounds"},
                {"no-opt-in", "",
                 "the host allows neither extra shared memory nor non-portable clusters"},
                {"agprs", "N", "AMD accumulator registers a thread"},
                {"sgprs", "N", "AMD scalar registers a wavefront"},
                {"grid", "N|XxYxZ", "blocks in the grid, for waves"},
                {"cluster", "N|XxYxZ", "blocks in a cluster"},
                {"keep-blocks", "N",
                 "give the most registers and shared memory that keep N blocks resident"},
                format_option(occupancy_formats)}}),
          run_occupancy};
}

}  // namespace tune::cli
