#include <libtune/spec/mentions.hpp>

#include <libtune/spec/resources.hpp>

#include <algorithm>
#include <cctype>

namespace tune {

namespace {

std::vector<const Expression*> expressions_of(const LaunchDescription& launch) {
  std::vector<const Expression*> all;
  for (const auto* dimensions : {&launch.block, &launch.grid, &launch.cluster}) {
    for (const Expression& expression : *dimensions) all.push_back(&expression);
  }
  return all;
}

}  // namespace

Names mentioned_by(const std::vector<const Expression*>& expressions,
                   const SpaceDescription& space) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  Names names;
  for (std::vector<const Expression*> open = expressions; !open.empty();) {
    const std::string& text = open.back()->text;
    open.pop_back();
    for (auto end = text.begin(); end != text.end();) {
      const auto start = std::find_if(end, text.end(), in_word);
      end = std::find_if_not(start, text.end(), in_word);
      const std::string_view word(start, end);
      if (word.empty() || names.contains(word)) continue;
      names.emplace(word);
      const auto derived = std::ranges::find(space.derived, word, &NamedExpression::name);
      if (derived != space.derived.end()) open.push_back(&derived->expression);
    }
  }
  return names;
}

Names mentioned_by_launch(const Kernel& kernel) {
  return mentioned_by(expressions_of(kernel.launch), kernel.space);
}

Names mentioned_by_model(const Kernel& kernel) {
  std::vector<const Expression*> all = expressions_of(kernel.launch);
  for (const ResourceKey& key : resource_keys) {
    if (const auto& expression = kernel.resources.*key.described) all.push_back(&*expression);
  }
  for (const auto& [key, expression] : kernel.work.facts) all.push_back(&expression);
  for (const Access& access : kernel.work.accesses) {
    for (const auto& [key, expression] : access.facts) all.push_back(&expression);
  }
  return mentioned_by(all, kernel.space);
}

}  // namespace tune
