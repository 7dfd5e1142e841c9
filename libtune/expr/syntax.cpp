#include <libtune/expr/syntax.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>

#include <fmt/format.h>
#include <boost/container/small_vector.hpp>
#include <tao/pegtl.hpp>
#include <tao/pegtl/contrib/limit_depth.hpp>

#include <algorithm>
#include <charconv>

namespace tune::expr {
namespace {

using Kind = Syntax::Kind;

// Python's grammar. Once a rule has pushed to the stack, the rest of it is mandatory, so that
// backtracking never has anything to undo.
namespace grammar {
using namespace tao::pegtl;

template <class Rule>
struct token : seq<Rule, star<space>> {};
template <char... Characters>
struct sign : token<string<Characters...>> {};

using kw_and = TAO_PEGTL_KEYWORD("and");
using kw_else = TAO_PEGTL_KEYWORD("else");
using kw_for = TAO_PEGTL_KEYWORD("for");
using kw_if = TAO_PEGTL_KEYWORD("if");
using kw_in = TAO_PEGTL_KEYWORD("in");
using kw_not = TAO_PEGTL_KEYWORD("not");
using kw_or = TAO_PEGTL_KEYWORD("or");
struct word : seq<not_at<sor<kw_and, kw_else, kw_for, kw_if, kw_in, kw_not, kw_or>>, identifier> {};
struct name : list<word, one<'.'>> {};

struct digits : seq<digit, star<opt<one<'_'>>, digit>> {};
struct exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, digits> {};
struct radix : seq<one<'0'>, one<'x', 'X', 'b', 'B', 'o', 'O'>, plus<opt<one<'_'>>, xdigit>> {};
struct decimal
    : seq<sor<seq<digits, opt<one<'.'>, opt<digits>>>, seq<one<'.'>, digits>>, opt<exponent>> {};
struct number : sor<radix, decimal> {};
template <char Quote>
struct quoted : if_must<one<Quote>, until<one<Quote>, sor<seq<one<'\\'>, any>, any>>> {};
struct text : sor<quoted<'\''>, quoted<'"'>> {};

template <class... Rules>
struct symbol : sor<Rules...> {};
/// Joins the top `Size` entries of the stack, once `Rules` have matched.
template <Kind Made, std::size_t Size, class... Rules>
struct make : seq<Rules...> {};
/// Remembers the height of the stack, for a rule with any number of parts.
struct mark : success {};

template <class Operand, class... Symbols>
struct chain : seq<Operand, star<make<Kind::binary, 3, token<symbol<Symbols...>>, must<Operand>>>> {
};

struct expression;
struct disjunction;
struct factor;

struct comma : sign<','> {};
// Most items are plain integers, which need not go down through every level of precedence.
struct plain_item : seq<at<rep_min_max<1, 18, digit>, one<',', ']'>>, plus<digit>> {};
struct item
    : sor<plain_item, seq<expression, opt<make<Kind::pair, 2, sign<':'>, must<expression>>>>> {};
struct for_clause
    : make<Kind::for_clause, 2, token<kw_for>, must<token<name>, token<kw_in>, disjunction>> {};
struct if_clause : make<Kind::if_clause, 1, token<kw_if>, must<disjunction>> {};
struct items : opt<item, sor<seq<for_clause, star<sor<for_clause, if_clause>>>,
                             seq<star<comma, item>, opt<comma>>>> {};
template <char Open, char Close>
struct bracketed : seq<sign<Open>, mark, items, must<sign<Close>>> {};
struct parenthesis : bracketed<'(', ')'> {};
struct collection : sor<bracketed<'[', ']'>, bracketed<'{', '}'>> {};
struct arguments : bracketed<'(', ')'> {};

struct atom
    : sor<token<number>, token<text>, seq<token<name>, opt<arguments>>, parenthesis, collection> {};
struct primary : seq<atom, star<make<Kind::subscript, 2, sign<'['>, must<expression, sign<']'>>>>> {
};
struct power : seq<primary, opt<make<Kind::binary, 3, token<symbol<two<'*'>>>, must<factor>>>> {};
struct factor : sor<make<Kind::unary, 2, token<symbol<one<'-', '+', '~'>>>, must<factor>>, power> {
};
struct product : chain<factor, two<'/'>, one<'*', '/', '%'>> {};
struct sum : chain<product, one<'+', '-'>> {};
struct shift : chain<sum, two<'<'>, two<'>'>> {};
struct bit_and : chain<shift, one<'&'>> {};
struct bit_xor : chain<bit_and, one<'^'>> {};
struct bit_or : chain<bit_xor, one<'|'>> {};
struct comparator : token<symbol<seq<one<'<', '>', '=', '!'>, one<'='>>, one<'<', '>'>, kw_in,
                                 seq<kw_not, plus<space>, kw_in>>> {};
struct links : seq<at<comparator>, mark, plus<comparator, must<bit_or>>> {};
struct negation
    : sor<make<Kind::unary, 2, token<symbol<kw_not>>, must<negation>>, seq<bit_or, opt<links>>> {};
struct conjunction : chain<negation, kw_and> {};
struct disjunction : chain<conjunction, kw_or> {};
struct expression : seq<disjunction, opt<make<Kind::conditional, 3, token<kw_if>,
                                              must<disjunction, token<kw_else>, expression>>>> {};
struct tuple : seq<mark, expression, star<comma, expression>, opt<comma>> {};
struct whole : must<star<space>, tuple, eof> {};

}  // namespace grammar

struct State {
  struct Mark {
    std::size_t height = 0;
    bool has_comma = false;
  };

  const Expression& source;
  boost::container::small_vector<Syntax, 16> stack{};
  boost::container::small_vector<Mark, 8> marks{};

  template <class Held>
  void push(Kind kind, Held&& value) {
    Syntax& node = stack.emplace_back();
    node.kind = kind;
    node.value = std::forward<Held>(value);
  }

  void join(Kind kind, std::size_t size) {
    const auto first = stack.end() - static_cast<std::ptrdiff_t>(size);
    Syntax node{.kind = kind};
    node.children.assign(std::make_move_iterator(first), std::make_move_iterator(stack.end()));
    stack.erase(first, stack.end());
    for (const Syntax& child : node.children) node.depth = std::max(node.depth, child.depth + 1);
    if (node.depth > limits::expression_depth) {
      fail(source, fmt::format("nesting is past the limit of {}", limits::expression_depth));
    }
    stack.push_back(std::move(node));
  }

  /// The number of entries since the latest mark. A comprehension is joined, and so counts once.
  std::size_t close_mark() {
    const std::size_t size = stack.size() - marks.back().height;
    marks.pop_back();
    if (size < 2 || stack[stack.size() - size + 1].kind != Kind::for_clause) return size;
    join(Kind::comprehension, size);
    return 1;
  }
};

Value number_value(std::string text, const Expression& source) {
  std::erase(text, '_');
  const std::size_t radix = text.size() > 2 ? lower_case(text).find_first_of("box") : 0;
  if (radix != 1 && text.find_first_of(".eE") != std::string::npos) {
    const Value real = parse_value(text);
    if (is_text(real)) fail(source, quote(text) + " is out of a float's range");
    return real;
  }
  const char letter = radix == 1 ? lower_case(text)[1] : 'd';
  const int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
  std::int64_t integer = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] =
      std::from_chars(text.data() + (base == 10 ? 0 : 2), last, integer, base);
  if (error != std::errc{} || end != last) fail(source, quote(text) + " is not a 64-bit integer");
  return integer;
}

std::string text_value(std::string_view quoted, const Expression& source) {
  constexpr std::string_view escapes = "\\'\"nt";
  constexpr std::string_view meanings = "\\'\"\n\t";
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    const bool escaped = quoted[i] == '\\';
    const std::size_t escape = escaped ? escapes.find(quoted[++i]) : 0;
    if (escape == std::string_view::npos) {
      fail(source, "the escape " + quote(quoted.substr(i - 1, 2)) + " is not supported");
    }
    text += escaped ? meanings[escape] : quoted[i];
  }
  return text;
}

template <class Rule>
struct Action : tao::pegtl::nothing<Rule> {};

// Every cycle of the grammar passes through one of these three rules. Each bracket enters all.
using DepthLimit = tao::pegtl::limit_depth<3 * (limits::expression_brackets + 1)>;
template <>
struct Action<grammar::expression> : DepthLimit {};
template <>
struct Action<grammar::negation> : DepthLimit {};
template <>
struct Action<grammar::factor> : DepthLimit {};

template <>
struct Action<grammar::number> {
  static void apply(const auto& in, State& state) {
    state.push(Kind::literal, number_value(in.string(), state.source));
  }
};
template <>
struct Action<grammar::plain_item> {
  static void apply(const auto& in, State& state) {
    std::int64_t integer = 0;
    std::from_chars(in.begin(), in.end(), integer);
    state.push(Kind::literal, integer);
  }
};
template <>
struct Action<grammar::text> {
  static void apply(const auto& in, State& state) {
    state.push(Kind::literal, text_value(in.string_view(), state.source));
  }
};
template <>
struct Action<grammar::name> {
  static void apply(const auto& in, State& state) { state.push(Kind::name, in.string()); }
};
template <class... Rules>
struct Action<grammar::symbol<Rules...>> {
  static void apply(const auto& in, State& state) { state.push(Kind::symbol, in.string()); }
};
template <Kind Made, std::size_t Size>
struct Join {
  static void apply0(State& state) { state.join(Made, Size); }
};
template <Kind Made, std::size_t Size, class... Rules>
struct Action<grammar::make<Made, Size, Rules...>> : Join<Made, Size> {};
template <>
struct Action<grammar::for_clause> : Join<Kind::for_clause, 2> {};
template <>
struct Action<grammar::if_clause> : Join<Kind::if_clause, 1> {};
template <>
struct Action<grammar::mark> {
  static void apply0(State& state) { state.marks.push_back({.height = state.stack.size()}); }
};
template <>
struct Action<grammar::comma> {
  static void apply0(State& state) { state.marks.back().has_comma = true; }
};
template <>
struct Action<grammar::links> {
  static void apply0(State& state) { state.join(Kind::comparison, state.close_mark() + 1); }
};
template <>
struct Action<grammar::arguments> {
  static void apply0(State& state) { state.join(Kind::call, state.close_mark() + 1); }
};
template <>
struct Action<grammar::parenthesis> {
  static void apply0(State& state) {
    const bool tuple = state.marks.back().has_comma;
    const std::size_t size = state.close_mark();
    if (tuple || size != 1) state.join(Kind::list, size);
  }
};
template <>
struct Action<grammar::tuple> : Action<grammar::parenthesis> {};
template <>
struct Action<grammar::collection> {
  static void apply0(State& state) {
    const std::size_t written = state.stack.size() - state.marks.back().height;
    const std::size_t size = state.close_mark();
    if (size == written) state.join(Kind::list, size);
  }
};

// What people who think in C write, and what Python has instead.
std::string hint(std::string_view rest) {
  if (rest.starts_with('&')) return "; write 'and' for '&&'";
  if (rest.starts_with('|')) return "; write 'or' for '||'";
  if (rest.starts_with('!')) return "; write 'not' for '!'";
  if (rest.starts_with('=')) return "; write '==' to compare";
  if (rest.starts_with('?')) return "; write 'a if condition else b'";
  return "";
}

}  // namespace

Syntax parse(const Expression& expression) {
  State state{expression};
  tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy> input(expression.text, "");
  try {
    tao::pegtl::parse<grammar::whole, Action>(input, state);
  } catch (const tao::pegtl::parse_error& error) {
    if (error.message().starts_with("maximum")) {
      fail(expression, fmt::format("nesting is past the limit of {}", limits::expression_brackets));
    }
    const std::size_t offset = error.positions().front().byte;
    const std::string_view rest = std::string_view(expression.text).substr(offset);
    fail(expression, rest.empty() ? "the expression ends too soon"
                                  : fmt::format("syntax error at column {}, before {}{}",
                                                offset + 1, quote(rest.substr(0, 20)), hint(rest)));
  }
  return std::move(state.stack.back());
}

bool is_identifier(const std::string& name) {
  tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy> input(name, "");
  return name != "True" && name != "False" &&
         tao::pegtl::parse<tao::pegtl::seq<grammar::word, tao::pegtl::eof>>(input);
}

}  // namespace tune::expr
