#include <libtune/api/command.hpp>

#include <libtune/api/device_options.hpp>
#include <libtune/base/text.hpp>
#include <libtune/report/print_occupancy.hpp>

namespace tune::api {
namespace {

constexpr Option block_option{.name = "block",
                              .type = Type::sizes,
                              .value = "N|XxYxZ",
                              .help = "threads in a block; without it, every size is tried"};
constexpr Option registers_option{.name = "registers",
                                  .type = Type::integer,
                                  .value = "R",
                                  .help = "registers a thread (AMD: VGPRs)"};
constexpr Option shared_option{
    .name = "shared",
    .type = Type::bytes,
    .value = "BYTES",
    .help = "dynamic shared memory: 4096, 48KiB or an expression such as '8 * threads'"};
constexpr Option static_shared_option{.name = "static_shared",
                                      .type = Type::bytes,
                                      .value = "BYTES",
                                      .help = "static shared memory, in the same forms"};
constexpr Option barriers_option{
    .name = "barriers",
    .type = Type::integer,
    .value = "N",
    .help = "named barriers: the highest number used, plus one (default: 1)"};
constexpr Option carveout_option{.name = "carveout",
                                 .type = Type::integer,
                                 .value = "PERCENT",
                                 .help = "the preferred share of shared memory",
                                 .least = -1,
                                 .most = 100};
constexpr Option max_threads_option{.name = "max_threads",
                                    .type = Type::integer,
                                    .value = "N",
                                    .help = "the kernel's launch bounds",
                                    .least = 1};
constexpr Option opt_in_option{
    .name = "opt_in",
    .type = Type::flag_on,
    .help = "the host allows extra shared memory and non-portable clusters"};
constexpr Option agprs_option{.name = "agprs",
                              .type = Type::integer,
                              .value = "N",
                              .help = "AMD accumulator registers a thread"};
constexpr Option sgprs_option{.name = "sgprs",
                              .type = Type::integer,
                              .value = "N",
                              .help = "AMD scalar registers a wavefront"};
constexpr Option grid_option{.name = "grid",
                             .type = Type::sizes,
                             .value = "N|XxYxZ",
                             .help = "blocks in the grid, for waves"};
constexpr Option cluster_option{
    .name = "cluster", .type = Type::sizes, .value = "N|XxYxZ", .help = "blocks in a cluster"};
constexpr Option keep_blocks_option{
    .name = "keep_blocks",
    .type = Type::integer,
    .value = "N",
    .help = "give the most registers and shared memory that keep N blocks resident",
    .least = 1};
constexpr Option advice_option{
    .name = "advice",
    .help = "add the cliffs, the remedies and the other block sizes, as the command does",
    .reach = Reach::programs};

OccupancyQuestion question_of(const Request& request) {
  const Block resources{.registers = request.integer(registers_option).value_or(0),
                        .barriers = request.integer(barriers_option).value_or(1),
                        .carveout = request.integer(carveout_option).value_or(-1),
                        .max_threads = request.integer(max_threads_option).value_or(0),
                        .opt_in = request.flag(opt_in_option),
                        .accumulator_registers = request.integer(agprs_option).value_or(0),
                        .scalar_registers = request.integer(sgprs_option).value_or(0)};
  const std::optional<Dimensions> block = request.sizes(block_option);
  return {
      .launch = {.block = block.value_or(one_by_one),
                 .resources = resources,
                 .grid = request.sizes(grid_option),
                 .cluster = request.sizes(cluster_option).value_or(one_by_one)},
      .sweep = !block,
      .shared = {request.bytes(shared_option), request.bytes(static_shared_option)},
      .registers_known = request.has(registers_option),
      .keep_blocks = request.integer(keep_blocks_option),
      .advise = request.caller.interface == Interface::command_line || request.flag(advice_option)};
}

Outcome run_occupancy(const Request& request, const Reply& reply) {
  const Device device = device_of(request);
  const OccupancyQuestion question = question_of(request);
  const OccupancyAnswer result = answer(device, question);
  const bool can_launch = result.report.refusals.empty();
  if (reply.record == nullptr) {
    print(*reply.out, result, reply.format);
  } else if (question.advise) {
    write_in_full(*reply.record, result);
  } else {
    write_fields(*reply.record, result);
    reply.record->field("can_launch", can_launch);
  }
  return can_launch ? Outcome::answer : Outcome::negative;
}

}  // namespace

bool is_quick_occupancy(const Request& request) {
  const auto is_formula = [&](const Option& option) {
    return request.has(option) && is_text(request.at(option).value());
  };
  return request.has(block_option) && !request.has(advice_option) && !is_formula(shared_option) &&
         !is_formula(static_shared_option) && !has_several_lines(request.at(device_option).text());
}

const Command& occupancy_command() {
  static const Command command{
      .name = "occupancy",
      .usage = "--device DEVICE --registers R",
      .summary = "Examine one launch, or find the best block size.",
      .options = joined(
          {device_options(),
           {&block_option, &registers_option, &shared_option, &static_shared_option,
            &barriers_option, &carveout_option, &max_threads_option, &opt_in_option, &agprs_option,
            &sgprs_option, &grid_option, &cluster_option, &keep_blocks_option, &advice_option}}),
      .formats = {Format::table, Format::json, Format::csv, Format::html},
      .run = run_occupancy};
  return command;
}

}  // namespace tune::api
