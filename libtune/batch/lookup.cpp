#include <libtune/batch/lookup.hpp>

#include <libtune/base/parallel.hpp>
#include <libtune/base/text.hpp>
#include <libtune/spec/mentions.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

namespace tune {
namespace {

// The problems of a family, by their sizes.
using Members = std::map<std::vector<std::int64_t>, const Assignment*>;

// What a change of these would make of a configuration cannot be told without libtune.
Names names_that_shape_the_kernel(const Kernel& kernel) {
  std::vector<const Expression*> expressions;
  for (const Parameter& parameter : kernel.space.parameters) {
    if (const auto* list = std::get_if<Expression>(&parameter.values)) expressions.push_back(list);
  }
  for (const NamedExpression& macro : kernel.source.defines)
    expressions.push_back(&macro.expression);
  return mentioned_by(expressions, kernel.space);
}

// A size is a whole number that is neither a switch nor one of a list of choices.
std::optional<space::OpenValue> as_size(const std::string& name, const SpaceDescription& space,
                                        const Cover& cover) {
  space::OpenValue size{name, 0, static_cast<std::int64_t>(expr::exact_integer_limit)};
  const auto rule = std::ranges::find(space.allowed, name, &AllowedValues::name);
  if (rule != space.allowed.end()) {
    if (!rule->values.empty()) return std::nullopt;
    size.least = std::max(size.least, rule->least);
    size.most = std::min(size.most, rule->most);
  }
  if (is_text(*find_value(space.problem, name))) return std::nullopt;
  std::int64_t least = INT64_MAX;
  std::int64_t most = INT64_MIN;
  for (const Assignment& assignment : cover.assignments) {
    const auto* value = std::get_if<std::int64_t>(find_value(assignment.problem.values, name));
    if (value == nullptr || *value < size.least || *value > size.most) return std::nullopt;
    least = std::min(least, *value);
    most = std::max(most, *value);
  }
  if (least == 0 && most <= 1) return std::nullopt;
  return size;
}

std::vector<Members> members_by_family(const Lookup& lookup) {
  std::map<std::vector<std::optional<Value>>, Members> families;
  for (const Assignment& assignment : lookup.cover->assignments) {
    if (!assignment.config) continue;
    const NamedValues& values = assignment.problem.values;
    std::vector<std::optional<Value>> fixed;
    for (const std::string& name : lookup.fixed_names) {
      const Value* value = find_value(values, name);
      fixed.push_back(value != nullptr ? std::optional(canonical(*value)) : std::nullopt);
    }
    std::vector<std::int64_t> sizes;
    for (const std::string& name : lookup.size_names)
      sizes.push_back(std::get<std::int64_t>(*find_value(values, name)));
    families[fixed].try_emplace(sizes, &assignment);
  }
  std::vector<Members> all;
  for (auto& [fixed, members] : families) all.push_back(std::move(members));
  return all;
}

std::vector<double> slowdowns_of(const ScoreTable& table,
                                 const std::unordered_map<Config, std::size_t>& place_of) {
  std::vector<double> slowdowns(place_of.size());
  double best = HUGE_VAL;
  for (std::size_t c = 0; c < table.scores.size(); ++c) {
    const auto place = place_of.find((*table.configs)[c]);
    if (place == place_of.end() || table.scores[c] <= 0) continue;
    slowdowns[place->second] = table.scores[c];
    best = std::min(best, table.scores[c]);
  }
  for (double& slowdown : slowdowns) slowdown /= best;
  return slowdowns;
}

Family family_of(const Ranker& ranker, const Cover& cover, const Members& members,
                 const std::vector<space::OpenValue>& sizes, int threads) {
  // It bounds the header's size, and the time of a call.
  constexpr std::size_t most_shapes = 512;
  Family family{.example = members.begin()->second->problem.values};
  NamedValues problem = ranker.kernel().space.problem;
  for (const auto& [name, value] : family.example)
    set_problem_value(problem, ranker.kernel().space.allowed, name, value);

  std::map<std::size_t, std::vector<const Estimate*>> launches_by_config;
  std::vector<const Assignment*> sampled;
  std::size_t seen = 0;
  for (const auto& [shape, assignment] : members) {
    launches_by_config[*assignment->config].push_back(&assignment->estimate);
    if (seen++ * most_shapes < sampled.size() * members.size()) continue;
    sampled.push_back(assignment);
    family.shapes.push_back({.sizes = shape});
  }
  std::unordered_map<Config, std::size_t> place_of;
  for (const auto& [config, launches] : launches_by_config) {
    ranker.check_progress();
    place_of.emplace(cover.configs[config], family.choices.size());
    family.choices.push_back(
        {.config = config,
         .blocks_per_sm = launches[0]->occupancy.active_blocks_per_sm,
         .rule = launch_rule(ranker, problem, sizes, cover.configs[config], launches)});
  }
  parallel_for(sampled.size(), threads, [&](std::size_t s) {
    family.shapes[s].slowdowns = slowdowns_of(ranker.scores(sampled[s]->problem.values), place_of);
  });
  return family;
}

}  // namespace

Lookup lookup_of(const Ranker& ranker, const Cover& cover, int threads) {
  constexpr std::size_t most_families = 1024;
  Lookup lookup{.cover = &cover};
  const Names shaping = names_that_shape_the_kernel(ranker.kernel());
  std::vector<space::OpenValue> sizes;
  for (const std::string& name : names_of(cover.assignments.at(0).problem.values)) {
    const auto size =
        shaping.contains(name) ? std::nullopt : as_size(name, ranker.kernel().space, cover);
    (size ? lookup.size_names : lookup.fixed_names).push_back(name);
    if (size) sizes.push_back(*size);
  }
  try {
    if (sizes.empty())
      throw Error("no column is a size that leaves the lists of values and the macros as they are");
    const std::vector<Members> families = members_by_family(lookup);
    if (families.size() > most_families)
      throw Error("there are too many combinations of " + join(lookup.fixed_names));
    for (const Members& members : families)
      lookup.families.push_back(family_of(ranker, cover, members, sizes, threads));
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    // A size cannot be left open where it gives the length of a list, say.
    lookup.families.clear();
    lookup.why_no_families = std::string("with its sizes taken as parameters, ") + error.what();
  }
  return lookup;
}

}  // namespace tune
