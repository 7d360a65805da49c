#include "grammar/filter.hpp"

#include <array>
#include <tao/pegtl/ascii.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/parse.hpp>
#include <tao/pegtl/rules.hpp>
#include <unordered_set>
#include <utility>

#include "grammar/characters.hpp"
#include "runtime/text.hpp"

namespace partita::grammar {
namespace {

namespace peg = tao::pegtl;

// What the parser wanted where it had to stop.
enum class Wanted : std::uint8_t {
  Column,
  Operator,
  Value,
  ListStart,
  ListEnd,
  BetweenAnd,
  Null,
  NextTerm,
  End,
  ClosingQuote,
  ClosingBracket,
};

// Collects the tree as the rules match, and words the errors. The grammar never backtracks over an
// action, so nothing has to be undone.
class FilterBuilder {
 public:
  explicit FilterBuilder(Filter& filter) : source_{filter.source}, terms_{filter.terms} {}

  [[nodiscard]] Span span_of(std::string_view part) const {
    return {static_cast<std::size_t>(part.data() - source_.text().data()), part.size()};
  }

  [[nodiscard]] std::string_view at(Span span) const { return source_.at(span); }

  Term& term() { return terms_.back(); }
  void start_term(std::string column, Span span) { terms_.push_back({std::move(column), span}); }
  void open(Span span) { opened_ = span; }
  void open_macro(Span span) { opened_macro_ = span; }

  void add_text(std::string_view text) {
    if (value_.pieces.empty() || !std::holds_alternative<std::string>(value_.pieces.back())) {
      value_.pieces.emplace_back(std::string{});
    }
    std::get<std::string>(value_.pieces.back()) += text;
  }

  void add_macro(Span span) {
    Macro macro = parse_macro_body(source_, {span.begin + 2, span.length - 3});
    const bool is_business = source_.at(span)[1] == '{';
    macro.clock = is_business ? ClockName::BusinessDate : ClockName::ExecutionTime;
    macro.span = span;
    const bool is_one_date =
        previous_macro_ && (previous_macro_is_in_value_ || term().comparison == Comparison::Equal);
    if (is_one_date) warn_of_drift(source_, *previous_macro_, macro);
    previous_macro_ = macro;
    previous_macro_is_in_value_ = true;
    value_.pieces.emplace_back(std::move(macro));
  }

  void end_value(Span span, bool is_quoted) {
    if (value_.pieces.empty()) add_text({});
    value_.span = span;
    value_.is_quoted = is_quoted;
    term().values.push_back(std::exchange(value_, {}));
    previous_macro_is_in_value_ = false;
    if (term().comparison != Comparison::Equal) previous_macro_.reset();
  }

  void end_bare_value(Span span) {
    if (span.length == 4 && runtime::ascii_lower(source_.at(span)) == "null") {
      source_.warn(span, "this is the text 'null'", "for a missing value, write `is null`");
    }
    end_value(span, false);
  }

  [[noreturn]] void stop(Wanted wanted, std::size_t at) const {
    const std::string_view rest = source_.at({at, std::string::npos});
    if (wanted == Wanted::ClosingQuote) refuse_open_quote();
    if (wanted == Wanted::ClosingBracket) {
      source_.fail(opened_macro_, "the macro is never closed",
                   source_.at(opened_macro_) == "${" ? "end it with }" : "end it with ]");
    }
    const Span word{at, word_length(rest)};
    const std::string lower = runtime::ascii_lower(source_.at(word));
    if (lower == "or" && wanted == Wanted::NextTerm) {
      source_.fail(word, "a filter has no `or`",
                   "for one of several values, write `column in (a, b)`");
    }
    const auto [message, hint] = wording(wanted);
    const std::string twin = twin_advice(rest);
    source_.fail(word, std::string{message}, twin.empty() ? std::string{hint} : twin);
  }

 private:
  static std::size_t word_length(std::string_view text) {
    std::size_t length = 0;
    while (length < text.size()) {
      const runtime::CodePoint next = runtime::first_code_point(text.substr(length));
      if (!is_name_character(next.value)) return length == 0 ? next.length : length;
      length += next.length;
    }
    return length;
  }

  static std::pair<std::string_view, std::string_view> wording(Wanted wanted) {
    switch (wanted) {
      case Wanted::Column:
        return {"expected a column", "a term looks like city='hangzhou' or `odd name`=1"};
      case Wanted::Operator:
        return {"expected a comparison",
                "write = != < <= > >=, in, not in, between or is null; a name with spaces or "
                "dashes goes in `back quotes`"};
      case Wanted::Value:
        return {"expected a value", "quote one that is empty or starts with punctuation: ''"};
      case Wanted::ListStart: return {"expected a list of values", "write in (a, b)"};
      case Wanted::ListEnd: return {"expected a comma or )", "quote a value that has spaces"};
      case Wanted::BetweenAnd:
        return {"expected `and`", "write between a and b, and quote a value that has spaces"};
      case Wanted::Null: return {"expected `null`", "write `is null` or `is not null`"};
      case Wanted::NextTerm:
        return {"expected `and` or the end of the filter",
                "join terms with `and`, and quote a value that has spaces or commas"};
      default: return {"the filter goes on after its `;`", "join terms with `and`"};
    }
  }

  [[noreturn]] void refuse_open_quote() const {
    const char quote = source_.at(opened_).front();
    std::string hint = std::string{"end it with "} + quote;
    for (auto rest = source_.at({opened_.end(), std::string::npos}); !rest.empty();) {
      const runtime::CodePoint next = runtime::first_code_point(rest);
      if (ascii_twin(next.value) == quote) hint = twin_advice(rest);
      rest.remove_prefix(next.length);
    }
    source_.fail(opened_, "the quote is never closed", hint);
  }

  SourceText& source_;
  std::vector<Term>& terms_;
  FilterValue value_;
  Span opened_;
  Span opened_macro_;
  std::optional<Macro> previous_macro_;
  bool previous_macro_is_in_value_ = false;
};

// A pasted full-width comma would otherwise join two values in silence, and a curly quote would
// become part of one.
bool continues_bare_value(char32_t c) {
  if (c < 0x80) return !is_space(c) && c != ';' && c != ',' && c != ')';
  return std::string_view{" ;,)${}"}.find(ascii_twin(c)) == std::string_view::npos;
}

bool starts_bare_value(char32_t c) {
  const char plain = c < 0x80 ? static_cast<char>(c) : ascii_twin(c);
  return std::string_view{"'\"=<>("}.find(plain) == std::string_view::npos;
}

namespace rules {

template <bool (*kAccepts)(char32_t)>
struct Character {
  using rule_t = Character;
  using subs_t = peg::empty_list;

  template <typename Input>
  static bool match(Input& input) {
    if (input.empty()) return false;
    const runtime::CodePoint next = runtime::first_code_point({input.current(), input.size()});
    if (!kAccepts(next.value)) return false;
    input.bump(next.length);
    return true;
  }
};

template <Wanted>
struct Stop : peg::success {};
template <typename Rule, Wanted kWanted>
struct Need : peg::sor<Rule, Stop<kWanted>> {};

struct Spaces : peg::star<Character<is_space>> {};
struct NameCharacter : Character<is_name_character> {};
template <char... kLetters>
struct Keyword : peg::seq<peg::istring<kLetters...>, peg::not_at<NameCharacter>, Spaces> {};
struct And : Keyword<'a', 'n', 'd'> {};
struct Not : Keyword<'n', 'o', 't'> {};
struct In : Keyword<'i', 'n'> {};

struct MacroStart : peg::seq<peg::one<'$'>, peg::one<'{', '['>> {};
template <char kOpen>
struct MacroOpening : peg::string<'$', kOpen> {};
template <char kOpen, char kClose>
struct Bracketed
    : peg::seq<MacroOpening<kOpen>, peg::star<peg::not_at<MacroStart>, peg::not_one<kClose>>,
               Need<peg::one<kClose>, Wanted::ClosingBracket>> {};
struct MacroText : peg::sor<Bracketed<'{', '}'>, Bracketed<'[', ']'>> {};
template <char kTwice>
struct Doubled : peg::two<kTwice> {};
template <typename Rule>
struct Plain : Rule {};
template <typename Other>
struct Piece : peg::sor<Doubled<'$'>, MacroText, Plain<Other>> {};

template <char kQuote>
struct Opening : peg::one<kQuote> {};
template <char kQuote>
struct Quoted
    : peg::seq<Opening<kQuote>, peg::star<peg::sor<Doubled<kQuote>, Piece<peg::not_one<kQuote>>>>,
               Need<peg::one<kQuote>, Wanted::ClosingQuote>> {};
struct Bare : peg::seq<peg::at<Character<starts_bare_value>>,
                       peg::plus<Piece<Character<continues_bare_value>>>> {};
struct AnyValue : Need<peg::sor<Quoted<'\''>, Quoted<'"'>, Bare>, Wanted::Value> {};

struct Name : peg::seq<NameCharacter, peg::star<peg::sor<NameCharacter, peg::one<'.'>>>> {};
struct BackQuoted : peg::seq<Opening<'`'>, peg::star<peg::sor<peg::two<'`'>, peg::not_one<'`'>>>,
                             Need<peg::one<'`'>, Wanted::ClosingQuote>> {};
struct ColumnName : peg::sor<Name, BackQuoted> {};

template <Comparison, typename... Rules>
struct Means : peg::seq<Rules...> {};
struct Sign
    : peg::sor<Means<Comparison::NotEqual, peg::sor<peg::string<'!', '='>, peg::string<'<', '>'>>>,
               Means<Comparison::LessEqual, peg::string<'<', '='>>,
               Means<Comparison::GreaterEqual, peg::string<'>', '='>>,
               Means<Comparison::Less, peg::one<'<'>>, Means<Comparison::Greater, peg::one<'>'>>,
               Means<Comparison::Equal, peg::one<'='>>> {};
struct Listed : peg::seq<Spaces, AnyValue, Spaces> {};
struct Membership
    : peg::seq<peg::sor<Means<Comparison::In, In>, Means<Comparison::NotIn, Not, In>>,
               Need<peg::one<'('>, Wanted::ListStart>, peg::list<Listed, peg::one<','>>,
               Need<peg::one<')'>, Wanted::ListEnd>> {};
struct Between : peg::seq<Means<Comparison::Between, Keyword<'b', 'e', 't', 'w', 'e', 'e', 'n'>>,
                          AnyValue, Spaces, Need<And, Wanted::BetweenAnd>, AnyValue> {};
struct NullTest
    : peg::seq<Keyword<'i', 's'>,
               peg::sor<Means<Comparison::IsNotNull, Not>, Means<Comparison::IsNull>>,
               Need<peg::seq<peg::istring<'n', 'u', 'l', 'l'>, peg::not_at<NameCharacter>>,
                    Wanted::Null>> {};
struct WholeTerm
    : peg::seq<Need<ColumnName, Wanted::Column>, Spaces,
               Need<peg::sor<peg::seq<Sign, Spaces, AnyValue>, Membership, Between, NullTest>,
                    Wanted::Operator>> {};

struct WholeFilter : peg::seq<Spaces, peg::list<peg::seq<WholeTerm, Spaces>, And>,
                              peg::sor<peg::seq<peg::one<';'>, Spaces, Need<peg::eof, Wanted::End>>,
                                       Need<peg::eof, Wanted::NextTerm>>> {};
struct WholeTemplate : peg::star<Piece<peg::any>> {};

std::string without_back_quotes(std::string_view text) {
  if (!text.starts_with('`')) return std::string{text};
  std::string name;
  for (std::size_t i = 1; i + 1 < text.size(); i += text[i] == '`' ? 2 : 1) name += text[i];
  return name;
}

// What happens when a rule has matched the text at a span. Other rules have no effect.
template <Wanted kWanted>
void on(const Stop<kWanted>&, FilterBuilder& out, Span span) {
  out.stop(kWanted, span.begin);
}
template <char kOpen>
void on(const MacroOpening<kOpen>&, FilterBuilder& out, Span span) {
  out.open_macro(span);
}
template <char kQuote>
void on(const Opening<kQuote>&, FilterBuilder& out, Span span) {
  out.open(span);
}
template <char kTwice>
void on(const Doubled<kTwice>&, FilterBuilder& out, Span span) {
  out.add_text(out.at(span).substr(1));
}
template <typename Rule>
void on(const Plain<Rule>&, FilterBuilder& out, Span span) {
  out.add_text(out.at(span));
}
template <char kQuote>
void on(const Quoted<kQuote>&, FilterBuilder& out, Span span) {
  out.end_value(span, true);
}
template <Comparison kMeant, typename... Rules>
void on(const Means<kMeant, Rules...>&, FilterBuilder& out, Span) {
  out.term().comparison = kMeant;
}
void on(const MacroText&, FilterBuilder& out, Span span) { out.add_macro(span); }
void on(const Bare&, FilterBuilder& out, Span span) { out.end_bare_value(span); }
void on(const WholeTemplate&, FilterBuilder& out, Span span) { out.end_value(span, true); }
void on(const WholeTerm&, FilterBuilder& out, Span span) { out.term().span = span; }
void on(const ColumnName&, FilterBuilder& out, Span span) {
  out.start_term(without_back_quotes(out.at(span)), span);
}

template <typename Rule>
struct Action : peg::nothing<Rule> {};

template <typename Rule>
  requires requires(const Rule& rule, FilterBuilder& out) { rules::on(rule, out, Span{}); }
struct Action<Rule> {
  template <typename Input>
  static void apply(const Input& input, FilterBuilder& out) {
    rules::on(Rule{}, out, out.span_of(input.string_view()));
  }
};

}  // namespace rules

template <typename Rule>
Filter parse_as(std::string_view text, std::vector<Term> terms = {}) {
  Filter filter{{std::string{checked_text(text, ErrorCode::Filter, "filter")}, ErrorCode::Filter},
                std::move(terms)};
  FilterBuilder builder{filter};
  peg::memory_input<peg::tracking_mode::lazy> input{filter.source.text(), ""};
  // Every rule that can fail ends in a Stop, which throws.
  static_cast<void>(peg::parse<Rule, rules::Action>(input, builder));
  return filter;
}

std::string enclosed(std::string_view text, char quote) {
  std::string result{quote};
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_dollar =
        quote == '\'' && text[i] == '$' && text.substr(i + 1, 1).find_first_of("${[") == 0;
    result.append(text[i] == quote || is_dollar ? 2 : 1, text[i]);
  }
  return result + quote;
}

}  // namespace

std::string_view spelling(Comparison comparison) {
  constexpr std::array kSpellings{
      "=", "!=", "<", "<=", ">", ">=", "in", "not in", "between", "is null", "is not null"};
  return kSpellings[static_cast<std::size_t>(comparison)];
}

std::vector<std::string> Filter::columns() const {
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (const Term& term : terms) {
    if (seen.insert(term.column).second) names.push_back(term.column);
  }
  return names;
}

Filter parse_filter(std::string_view text) { return parse_as<rules::WholeFilter>(text); }

Template parse_template(std::string_view text) {
  Filter holder = parse_as<rules::WholeTemplate>(text, {Term{}});
  return {std::move(holder.source), std::move(holder.terms.front().values.front())};
}

std::string quote_column(std::string_view name) {
  std::string dotted{name};
  if (!name.starts_with('.')) std::erase(dotted, '.');
  return !dotted.empty() && to_name(dotted) == dotted ? std::string{name} : enclosed(name, '`');
}

std::string quote_value(std::string_view text) { return enclosed(text, '\''); }

}  // namespace partita::grammar
