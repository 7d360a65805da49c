// Operations are taken off the right end of a macro, so it is scanned backwards by hand.
#include "grammar/macro.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "grammar/characters.hpp"
#include "runtime/limits.hpp"
#include "runtime/text.hpp"
#include "runtime/value_text.hpp"

namespace partita::grammar {
namespace {

struct MacroUnit {
  char letter;
  std::int32_t min;  // of `~N`
  std::int32_t max;
  std::string_view meaning;
};

constexpr std::array<MacroUnit, 19> kMacroUnits{{
    {'y', 1, 9999, "year"},
    {'M', 1, 12, "month"},
    {'Q', 1, 4, "quarter"},
    {'q', 1, 4, "quarter"},
    {'d', 1, 31, "day of the month"},
    {'D', 1, 366, "day of the year"},
    {'E', 1, 7, "day of the week"},
    {'F', 1, 5, "weekday's place in the month"},
    {'w', 1, 54, "week of the year"},
    {'W', 1, 6, "week of the month"},
    {'H', 0, 23, "hour"},
    {'k', 1, 24, "hour"},
    {'h', 1, 12, "hour"},
    {'K', 0, 11, "hour"},
    {'a', 0, 1, "half of the day"},
    {'m', 0, 59, "minute"},
    {'s', 0, 59, "second"},
    {'S', 0, 999, "millisecond"},
    {'z', 0, 18, "offset from UTC"},
}};

constexpr std::array<std::string_view, 8> kFormatTokens{"yyyy", "MM", "dd", "ld",
                                                        "HH",   "hh", "mm", "ss"};

// Other tools' tokens, and ours for the same thing.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kForeignTokens{{
    {"hh24", "HH"},
    {"HH24", "HH"},
    {"mi", "mm"},
    {"MI", "mm"},
    {"YYYY", "yyyy"},
    {"DD", "dd"},
    {"SS", "ss"},
    {"LD", "ld"},
    {"yy", "yyyy"},
    {"M", "MM"},
    {"d", "dd"},
    {"H", "HH"},
    {"m", "mm"},
}};

bool is_one_of(char c, std::string_view any) { return any.find(c) != std::string_view::npos; }

std::string_view without_final_spaces(std::string_view text) {
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && (static_cast<unsigned char>(text[last]) & 0xC0U) == 0x80U) --last;
    if (!is_space(runtime::first_code_point(text.substr(last)).value)) break;
    text = text.substr(0, last);
  }
  return text;
}

// An operator and a number at the end of some text.
struct Tail {
  std::size_t begin;  // of the operator
  std::string_view digits;
};

std::optional<Tail> tail_of(std::string_view text) {
  const std::size_t digits = text.find_last_not_of("0123456789") + 1;
  const std::string_view before = without_final_spaces(text.substr(0, digits));
  if (digits == text.size() || before.empty() || !is_one_of(before.back(), "+-~%")) return {};
  return Tail{before.size() - 1, text.substr(digits)};
}

bool ends_as_dashed_date(std::string_view format) {
  std::string shape{format.substr(format.size() - std::min<std::size_t>(format.size(), 10))};
  std::ranges::replace_if(shape, is_digit, '0');
  return shape.ends_with("yyyy-00") || shape == "yyyy-MM-00" || shape == "yyyy-00-00";
}

class MacroParser {
 public:
  MacroParser(SourceText& source, Span body)
      : source_{source}, begin_{body.begin}, format_{without_final_spaces(source.at(body))} {
    macro_.span = body;
  }

  Macro parse() {
    while (take_operation()) format_ = without_final_spaces(format_);
    std::ranges::reverse(macro_.operations);
    refuse_missing_unit();
    refuse_doubled_unit();
    if (format_.empty()) {
      source_.fail(macro_.span, "the macro has no format", "start it with one, such as yyyyMMdd");
    }
    macro_.patterns.emplace_back();
    for (std::size_t at = 0; at < format_.size();) at += read_token(at);
    warn_of_format();
    for (const MacroOperation& operation : macro_.operations) warn_of(operation);
    return std::move(macro_);
  }

 private:
  [[nodiscard]] Span rest_from(std::size_t at) const { return {begin_ + at, format_.size() - at}; }

  bool take_operation() {
    if (format_.empty() || !is_ascii_letter(format_.back())) return false;
    const auto tail = tail_of(format_.substr(0, format_.size() - 1));
    if (!tail) return false;
    const Span span = rest_from(tail->begin);
    const auto amount = runtime::parse_integer(tail->digits);
    if (!amount || *amount > std::numeric_limits<std::int32_t>::max()) {
      source_.fail(span, "the number is too large", "the limit is 2147483647");
    }
    if (macro_.operations.size() == runtime::kMaxMacroOperations) {
      source_.fail(span, "the macro has more than the limit of " +
                             std::to_string(runtime::kMaxMacroOperations) + " operations");
    }
    check(macro_.operations.emplace_back(MacroOperation{
        format_[tail->begin], static_cast<std::int32_t>(*amount), format_.back(), span}));
    format_ = format_.substr(0, tail->begin);
    return true;
  }

  void check(const MacroOperation& operation) const {
    const auto& [symbol, amount, letter, span] = operation;
    const auto* unit = std::ranges::find(kMacroUnits, letter, &MacroUnit::letter);
    if (unit == kMacroUnits.end()) {
      source_.fail({span.end() - 1, 1}, std::string{"unknown unit "} + letter,
                   letter == 'Y' ? "for years, write y"
                                 : "the units are y M Q q d D E F w W H k h K a m s S z");
    }
    if (symbol == '~' && (amount < unit->min || amount > unit->max)) {
      source_.fail(span,
                   "the " + std::string{unit->meaning} + " cannot be " + std::to_string(amount),
                   "~ sets it to a number from " + std::to_string(unit->min) + " to " +
                       std::to_string(unit->max));
    }
    if (symbol != '%') return;
    if (amount == 0) {
      source_.fail(span, "there is no remainder by 0",
                   std::string{"to reset the field, write %1"} + letter);
    }
    if (letter == 'y') source_.fail(span, "% does not apply to years", "for January, write %1M");
    if (letter == 'z' && amount != 1) {
      source_.fail(span, "the only remainder of an offset is %1z", "%1z shows the time in UTC");
    }
  }

  // DataWorks counts in days, and in fractions of a day: -1, -1/24, -30/24/60.
  void refuse_missing_unit() const {
    std::string_view whole = format_;
    std::string_view unit = "d";
    for (const auto& [fraction, meant] :
         {std::pair<std::string_view, std::string_view>{"/24/60", "m"},
          {"/1440", "m"},
          {"/24", "H"}}) {
      if (unit == "d" && whole.ends_with(fraction)) {
        whole.remove_suffix(fraction.size());
        unit = meant;
      }
    }
    const std::size_t slash = whole.find_last_not_of("0123456789");
    if (slash != std::string_view::npos && slash + 1 < whole.size() && whole[slash] == '/') {
      whole = whole.substr(0, slash);
      unit = "";
    }
    const auto tail = tail_of(whole);
    if (!tail || ends_as_dashed_date(format_)) return;
    if (unit == "d" && whole.find("dd") == std::string_view::npos) {
      unit = whole.find("MM") != std::string_view::npos ? "M" : unit;
    }
    const std::string fix = format_[tail->begin] + std::string{tail->digits} + std::string{unit};
    source_.fail(rest_from(tail->begin), "the offset has no unit",
                 unit.empty()   ? "write a whole number and a unit, such as -12H"
                 : fix == "-1d" ? "for the day before, write -1d"
                                : "write " + fix);
  }

  void refuse_doubled_unit() const {
    if (format_.empty() || !is_ascii_letter(format_.back())) return;
    const std::size_t run = format_.find_last_not_of(format_.back()) + 1;
    const auto tail = tail_of(format_.substr(0, run));
    if (!tail) return;
    source_.fail(rest_from(tail->begin), "a unit is a single letter",
                 "write " + std::string{format_.substr(tail->begin, run + 1 - tail->begin)});
  }

  // Gives the number of bytes read.
  std::size_t read_token(std::size_t at) {
    const std::string_view rest = format_.substr(at);
    if (!is_ascii_letter(rest.front())) return read_literal(at);
    const auto* token = std::ranges::find_if(
        kFormatTokens, [&](std::string_view known) { return rest.starts_with(known); });
    if (token == kFormatTokens.end() || rest.substr(0, 4) == "hh24" ||
        rest.substr(0, 4) == "HH24") {
      refuse_letters(at);
    }
    const char letter = token->back();
    if (macro_.patterns.back().ends_with(letter)) macro_.patterns.emplace_back();
    macro_.patterns.back().append(token->size(), letter);
    macro_.letters += letter;
    macro_.starts_at_last_day |= *token == "ld";
    token_spans_.push_back({begin_ + at, token->size()});
    return token->size();
  }

  std::size_t read_literal(std::size_t at) {
    const runtime::CodePoint first = runtime::first_code_point(format_.substr(at));
    const char twin = ascii_twin(first.value);
    const std::string_view after = format_.substr(at + first.length);
    const Span span{begin_ + at, first.length};
    if (is_one_of(format_[at], "+~%")) {
      source_.fail(span, std::string{"a stray "} + format_[at] + " in the format",
                   "operations come last, each with a number and a unit: yyyyMMdd+1d");
    }
    if (is_one_of(twin, "+-~%") && !after.empty() && is_digit(after.front())) {
      source_.fail(span, "this is no operator", twin_advice(format_.substr(at)));
    }
    macro_.patterns.back() += format_[at] == '\'' ? "''" : format_.substr(at, first.length);
    return first.length;
  }

  [[noreturn]] void refuse_letters(std::size_t at) const {
    const std::string_view rest = format_.substr(at);
    std::size_t length = std::min(rest.find_first_not_of(rest.front()), rest.size());
    std::string hint =
        "the tokens are yyyy MM dd ld HH hh mm ss; other letters go outside the macro";
    const auto* foreign = std::ranges::find_if(
        kForeignTokens, [&](const auto& entry) { return rest.starts_with(entry.first); });
    if (tail_of(without_final_spaces(format_.substr(0, at)))) {
      hint = "an operation comes last, with one letter right after its number: yyyyMMdd-1d";
    } else if (foreign != kForeignTokens.end()) {
      length = foreign->first.size();
      hint = "write " + std::string{foreign->second};
    }
    source_.fail({begin_ + at, length},
                 "unknown token " + runtime::in_quotes(rest.substr(0, length)), hint);
  }

  void warn_of_format() {
    if (const std::size_t hour = macro_.letters.find('h'); hour != std::string::npos) {
      source_.warn(token_spans_[hour], "hh is the hour from 01 to 12, so 21:00 prints as 09",
                   "for 00 to 23, write HH");
    }
    if (const auto minute = misplaced_minute(macro_.letters)) {
      source_.warn(token_spans_[*minute], "mm is the minute", "for the month, write MM");
    }
  }

  void warn_of(const MacroOperation& operation) {
    const std::string number = operation.symbol + std::to_string(operation.amount);
    if (macro_.starts_at_last_day && is_one_of(operation.unit, "yMQq")) {
      source_.warn(operation.span,
                   "ld moves to the month's end before this operation, so the result may not be "
                   "a month's end",
                   "the end of last month is yyyyMMdd~1d-1d");
    }
    if (operation.unit == 'm' && !macro_.prints("Hhms")) {
      source_.warn(operation.span, "m is the minute, but the format is a date alone",
                   "for the month, write " + number + "M");
    }
  }

  SourceText& source_;
  std::size_t begin_;
  std::string_view format_;
  Macro macro_;
  std::vector<Span> token_spans_;
};

// The coarsest and the finest unit that a macro prints; 0 is the year.
std::pair<std::size_t, std::size_t> printed_ranks(const Macro& macro) {
  constexpr std::string_view kRanks = "yMdHms";
  std::pair<std::size_t, std::size_t> ranks{kRanks.size(), 0};
  for (const char letter : macro.letters) {
    const std::size_t rank = kRanks.find(letter == 'h' ? 'H' : letter);
    ranks = {std::min(ranks.first, rank), std::max(ranks.second, rank)};
  }
  return ranks;
}

}  // namespace

Macro parse_macro_body(SourceText& source, Span body) { return MacroParser{source, body}.parse(); }

void warn_of_drift(SourceText& source, const Macro& first, const Macro& second) {
  if (first.clock != second.clock || first.letters.empty() || second.letters.empty()) return;
  const bool is_descending = printed_ranks(first).second < printed_ranks(second).first;
  if (!is_descending && printed_ranks(second).second >= printed_ranks(first).first) return;
  const Macro& coarse = is_descending ? first : second;
  for (const MacroOperation& move : (is_descending ? second : first).operations) {
    const auto is_same = [&](const MacroOperation& other) {
      return other.symbol == move.symbol && other.amount == move.amount && other.unit == move.unit;
    };
    if (!is_one_of(move.symbol, "+-") || std::ranges::any_of(coarse.operations, is_same)) continue;
    const std::string other = runtime::printable(source.at(coarse.span).substr(0, 60));
    source.warn(move.span, "this moves one piece of the date, but not " + other,
                "they disagree when the piece wraps around: give both " +
                    runtime::printable(source.at(move.span)) + ", or use one macro");
    return;
  }
}

std::optional<std::size_t> misplaced_minute(std::string_view letters) {
  const bool has_month = letters.find('M') != std::string_view::npos;
  for (std::size_t i = 0; i < letters.size() && !has_month; ++i) {
    const char before = i == 0 ? ' ' : letters[i - 1];
    const char after = i + 1 == letters.size() ? ' ' : letters[i + 1];
    if (letters[i] == 'm' && !is_one_of(before, "HhKk") &&
        (is_one_of(before, "yYd") || is_one_of(after, "yYd"))) {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace partita::grammar
