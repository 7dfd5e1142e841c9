#include <libtune/binary/launch_hints.hpp>

#include <libtune/base/error.hpp>
#include <libtune/base/text.hpp>
#include <libtune/occupancy/launch_text.hpp>

#include <fnmatch.h>

#include <algorithm>

namespace tune {
namespace {

// The text without a last part in these brackets, which may have others inside it.
std::string without_last_brackets(const std::string& text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    if (text[i] == close) ++depth;
    if (text[i] == open && --depth == 0) return text.substr(0, i);
  }
  return text;
}

// For "void a::k<4>(int)": that, "a::k<4>", "a::k", "k<4>" and "k".
std::vector<std::string> spellings_of(const std::string& name) {
  std::string qualified = without_last_brackets(name, '(', ')');
  if (qualified.starts_with("void ")) qualified.erase(0, 5);
  const std::string bare = without_last_brackets(qualified, '<', '>');
  const std::size_t last_scope = bare.rfind("::");
  const std::size_t start = last_scope == std::string::npos ? 0 : last_scope + 2;
  return {name, qualified, bare, qualified.substr(start), bare.substr(start)};
}

// Where the '=' after a pattern is. An expression's own are parts of ==, <=, >= or !=.
std::size_t pattern_end(const std::string& hint) {
  const std::size_t equals = hint.find('=');
  if (equals == std::string::npos || equals == 0) return std::string::npos;
  const bool closes_template = hint[equals - 1] == '>' && hint.find('<') < equals;
  const bool is_operator =
      hint[equals + 1] == '=' ||
      (std::string_view("<>!").find(hint[equals - 1]) != std::string_view::npos &&
       !closes_template);
  return is_operator ? std::string::npos : equals;
}

std::string value_of(const std::string& hint) { return hint.substr(pattern_end(hint) + 1); }

const std::string* hint_for(const CompiledKernel& kernel, const std::vector<std::string>& hints) {
  const std::string* found = nullptr;
  for (const std::string& hint : hints) {
    const std::string pattern = pattern_of(hint);
    const bool applies = pattern.empty() ? found == nullptr || pattern_of(*found).empty()
                                         : matches_kernel(pattern, kernel.name());
    if (applies) found = &hint;
  }
  return found;
}

int threads_in(const std::string& hint) {
  return static_cast<int>(std::min(volume(parse_dimensions(value_of(hint), "--block")), 1e9));
}

}  // namespace

bool matches_kernel(const std::string& pattern, const std::string& name) {
  const bool is_literal = pattern.find('(') != std::string::npos;
  const std::string glob =
      pattern.starts_with("_Z") ? CompiledKernel{.symbol = pattern}.name() : pattern;
  return std::ranges::any_of(spellings_of(name), [&](const std::string& spelling) {
    return spelling == glob ||
           (!is_literal && fnmatch(pattern.c_str(), spelling.c_str(), FNM_NOESCAPE) == 0);
  });
}

std::string pattern_of(const std::string& hint) {
  const std::size_t end = pattern_end(hint);
  return end == std::string::npos ? "" : std::string(trim(hint.substr(0, end)));
}

std::optional<KnownThreads> threads_of(const CompiledKernel& kernel, const LaunchHints& hints) {
  if (kernel.required_threads) return KnownThreads{*kernel.required_threads, "required"};
  if (const std::string* hint = hint_for(kernel, hints.blocks)) {
    const int threads = threads_in(*hint);
    const bool is_capped =
        pattern_of(*hint).empty() && kernel.max_threads.value_or(threads) < threads;
    if (!is_capped) return KnownThreads{threads, "given"};
  }
  if (kernel.max_threads) return KnownThreads{*kernel.max_threads, "launch bounds"};
  return std::nullopt;
}

SharedBytes dynamic_shared_of(const CompiledKernel& kernel, const LaunchHints& hints) {
  if (kernel.dynamic_shared_bytes)
    return [bytes = *kernel.dynamic_shared_bytes](int) { return bytes; };
  const std::string* hint = hint_for(kernel, hints.dynamic_shared_bytes);
  return hint != nullptr ? parse_shared_bytes(value_of(*hint), "--shared") : SharedBytes();
}

void check_hints(const LaunchHints& hints, const std::vector<std::string>& kernel_names) {
  for (const std::string& hint : hints.blocks) threads_in(hint);
  for (const std::string& hint : hints.dynamic_shared_bytes)
    parse_shared_bytes(value_of(hint), "--shared")(1024);
  for (const auto* list : {&hints.blocks, &hints.dynamic_shared_bytes}) {
    for (const std::string& hint : *list) {
      const std::string pattern = pattern_of(hint);
      const auto matches = [&](const std::string& name) { return matches_kernel(pattern, name); };
      if (pattern.empty() || std::ranges::any_of(kernel_names, matches)) continue;
      std::vector<std::string> bare;
      for (const std::string& name : kernel_names) bare.push_back(spellings_of(name).back());
      throw Error("no kernel matches " + quote(pattern) + suggestion(pattern, bare));
    }
  }
}

}  // namespace tune
