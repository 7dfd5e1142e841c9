#include <libtune/rank/detail/kinds.hpp>

#include <libtune/spec/columns.hpp>
#include <libtune/spec/mentions.hpp>

#include <bit>

namespace tune::ranking {
namespace {

constexpr std::size_t most_kinds = 64;

}  // namespace

Kinds::Kinds(const Kernel& kernel, const Device& device, const RankOptions& options)
    : kernel_(kernel), device_(device), options_(options) {
  std::vector<const Expression*> lists;
  for (const Parameter& parameter : kernel.space.parameters) {
    if (const auto* expression = std::get_if<Expression>(&parameter.values))
      lists.push_back(expression);
  }
  const Names in_lists = mentioned_by(lists, kernel.space);
  for (const NamedValue& each : kernel.space.problem)
    shapes_a_list_.push_back(in_lists.contains(each.name));
}

// All are fixed, and in order of place.
KindParts Kinds::checked(const NamedValues& overrides) const {
  const SpaceDescription& space = kernel_.space;
  KindParts parts;
  for (const auto& [name, given] : overrides) {
    auto [place, value] = checked_problem_value(space.problem, space.allowed, name, given);
    const auto later = std::ranges::lower_bound(parts, place, {}, &KindPart::place);
    if (later != parts.end() && later->place == place) {
      later->fixed = std::move(value);
    } else {
      parts.insert(later, {place, 0, std::move(value)});
    }
  }
  return parts;
}

bool Kinds::may_be_open(const KindPart& part) {
  const auto* size = std::get_if<std::int64_t>(&part.fixed);
  // 0 and 1 are mostly switches, whose branches are better folded away.
  return size != nullptr && *size >= 2 && *size < std::int64_t{1} << 50;
}

NamedValues Kinds::values_of(const KnownProblem& problem) const {
  NamedValues values = kernel_.space.problem;
  auto open = problem.open_values.begin();
  for (const KindPart& part : problem.parts)
    values[part.place].value = part.open_bits > 0 ? static_cast<std::int64_t>(*open++) : part.fixed;
  return values;
}

Kernel Kinds::kernel_for(const KnownProblem& problem) const {
  Kernel changed = kernel_;
  changed.space.problem = values_of(problem);
  return changed;
}

// Null if they depend on no size, or cannot be had.
std::shared_ptr<const Kinds::Lists> Kinds::lists_for(const KindParts& given, bool may_prepare) try {
  constexpr std::size_t most_remembered = 4096;
  KindParts shaping;
  std::ranges::copy_if(given, std::back_inserter(shaping),
                       [&](const KindPart& part) -> bool { return shapes_a_list_[part.place]; });
  if (std::ranges::none_of(shaping, may_be_open)) return nullptr;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = lists_by_values_.find(shaping);
    auto known = found != lists_by_values_.end() ? found->second.lock() : nullptr;
    if (known || !may_prepare) return known;
  }
  Axes axes = axes_of({values_of({shaping}), kernel_.space.parameters, kernel_.space.derived},
                      device_facts(device_));
  const std::scoped_lock lock(mutex_);
  auto same =
      std::ranges::find_if(latest_lists_, [&](const auto& each) { return each->axes == axes; });
  if (same == latest_lists_.end()) {
    const std::size_t number = latest_lists_.empty() ? 1 : latest_lists_.front()->number + 1;
    latest_lists_.push_front(std::make_shared<const Lists>(Lists{number, std::move(axes)}));
    latest_lists_.resize(std::min(latest_lists_.size(), most_kinds));
    same = latest_lists_.begin();
  }
  if (lists_by_values_.size() >= most_remembered) lists_by_values_.clear();
  lists_by_values_[shaping] = *same;
  return *same;
} catch (const Error&) {
  // rank() is going to say why.
  return nullptr;
}

PreparedKind Kinds::prepare(const KnownProblem& problem, const Lists* lists) const try {
  if (options_.expand) return {.why_not = "each variant is listed"};
  if (options_.compile) return {.why_not = "the leaders are compiled"};
  Kernel kernel = kernel_for(problem);
  for (std::size_t p = 0; lists != nullptr && p < lists->axes.size(); ++p)
    kernel.space.parameters[p].values = lists->axes[p].values;
  std::vector<space::OpenValue> open;
  for (const KindPart& part : problem.parts) {
    if (part.open_bits > 0)
      open.push_back({kernel.space.problem[part.place].name, 2, std::int64_t{1} << part.open_bits});
  }
  auto prepared = std::make_unique<const Prepared>(std::move(kernel), device_, options_, open);
  auto configs = std::make_shared<std::vector<Config>>();
  for (const Pick& row : prepared->rows()) configs->push_back(row.config);
  return {.prepared = std::move(prepared), .configs = configs};
} catch (const Error& error) {
  // If the spec is at fault, rank() is going to say so for the problem at hand.
  const char* setting = problem.open_values.empty() ? "" : "with its sizes taken as parameters, ";
  return {.why_not = setting + std::string(error.what())};
}

// Without lists, the sizes that lists depend on are fixed.
KnownProblem Kinds::with_kind(KindParts given, const Lists* lists, bool may_prepare) {
  KnownProblem problem{std::move(given)};
  for (KindPart& part : problem.parts) {
    if (!may_be_open(part) || (shapes_a_list_[part.place] && lists == nullptr) ||
        kernel_.space.parameters.size() + problem.open_values.size() >= limits::parameters)
      continue;
    const auto size = static_cast<std::uint64_t>(std::get<std::int64_t>(part.fixed));
    problem.open_values.push_back(static_cast<double>(size));
    part = {part.place, std::max(20, (static_cast<int>(std::bit_width(size)) + 4) / 5 * 5)};
  }
  const std::pair key(lists != nullptr ? lists->number : 0, problem.parts);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = kinds_.find(key); found != kinds_.end()) problem.kind = found->second;
  }
  if (problem.kind || !may_prepare) return problem;
  const auto made = std::make_shared<const PreparedKind>(prepare(problem, lists));
  const std::scoped_lock lock(mutex_);
  if (kinds_.size() >= most_kinds) kinds_.erase(kinds_.begin());
  problem.kind = kinds_.try_emplace(key, made).first->second;
  return problem;
}

KnownProblem Kinds::look_up(const NamedValues& overrides, bool may_prepare) {
  KindParts given = checked(overrides);
  if (const auto lists = lists_for(given, may_prepare)) {
    KnownProblem problem = with_kind(given, lists.get(), may_prepare);
    // What cannot be prepared with those sizes open may be with them fixed.
    if (problem.prepared() != nullptr) return problem;
  }
  return with_kind(std::move(given), nullptr, may_prepare);
}

}  // namespace tune::ranking
