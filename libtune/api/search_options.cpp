#include <libtune/api/search_options.hpp>

#include <libtune/api/artifact_record.hpp>
#include <libtune/api/device_options.hpp>
#include <libtune/api/kernel_options.hpp>
#include <libtune/api/stage_options.hpp>
#include <libtune/report/print_search.hpp>
#include <libtune/study/benchmark.hpp>

#include <algorithm>

namespace tune::api {
namespace {

constexpr Option seed_option{.name = "seed",
                             .type = Type::integer,
                             .value = "S",
                             .help = "decides between candidates that look alike (default: 0)"};
constexpr Option warm_start_option{
    .name = "warm_start",
    .type = Type::structured,
    .value = "FILE|store",
    .help = "timings from other devices or problems, as a guide: files, or lists of trials",
    .place = Place::named_with_several};
constexpr Option from_store_option{.name = "warm_start_from_store",
                                   .help = "start from the store's latest studies of this kernel",
                                   .reach = Reach::programs};
constexpr Option trust_outliers_option{.name = "trust_outliers",
                                       .help = "let a time win that looks too good to be true"};
constexpr Option compiled_option{
    .name = "compiled",
    .type = Type::structured,
    .help = "the compiles of a worker, as 'tune search --server' sends them",
    .reach = Reach::programs};

bool names_the_store(const Field& source) {
  return source.kind() == Document::Kind::scalar && source.value() == Value("store");
}

}  // namespace

Options search_options() {
  return joined({{&spec_option, &seed_option, &warm_start_option, &from_store_option,
                  &trust_outliers_option, &compiled_option},
                 device_options(),
                 kernel_options(),
                 compile_options()});
}

SearchOptions search_options_of(const Request& request, const Kernel& kernel,
                                const Device& device) {
  const std::optional<Field> compiled = request.find(compiled_option);
  SearchOptions options{
      .seed = static_cast<std::uint64_t>(request.integer(seed_option).value_or(0)),
      .run = run_of(request),
      .trust_outliers = request.flag(trust_outliers_option),
      .compile = compiled ? replayed_stage(*compiled) : compile_stage_of(request, kernel, device)};
  for (const Field& source : request.each(warm_start_option)) {
    if (names_the_store(source)) continue;
    if (source.kind() == Document::Kind::scalar && request.caller.may_read_files()) {
      std::ranges::move(recorded_runs(source.text(), kernel, device, request.caller.notify),
                        std::back_inserter(options.warm_start));
      continue;
    }
    std::vector<Trial>& trials = options.warm_start.emplace_back();
    for (const Field& trial : source.items()) trials.push_back(trial_from(trial));
  }
  return options;
}

bool wants_stored_runs(const Request& request) {
  return request.flag(from_store_option) ||
         std::ranges::any_of(request.each(warm_start_option), names_the_store);
}

}  // namespace tune::api
