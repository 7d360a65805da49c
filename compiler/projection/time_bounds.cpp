#include "compiler/projection/time_bounds.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "compiler/fields.hpp"
#include "compiler/time.hpp"
#include "grammar/characters.hpp"

namespace partita::compiler {
namespace {

using PatternToken = runtime::TimePattern::Token;

constexpr std::int64_t kDayMillis = runtime::kMillisPerDay;
constexpr std::int64_t kAnyShift = 4'000'000;  // days; more than the calendar has

Period common_part(Period a, Period b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

// The calendar fields that a path gives away.
class KnownFields {
 public:
  void set(char letter, runtime::Int128 value) {
    const std::size_t index = kLetters.find(letter);
    if (index != std::string_view::npos && value >= 0 && value <= kLargest[index]) {
      values_[index] = static_cast<std::int32_t>(value);
    }
  }

  // Reads what it can be sure of, from the left: `yyyyMd` can print one text for two dates.
  void read(std::span<const PatternToken> tokens, std::string_view text) {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const auto length = length_of(tokens[i], tokens.subspan(i + 1), text);
      if (!length || *length > text.size()) return;
      const bool is_short_year =
          (tokens[i].letter == 'y' || tokens[i].letter == 'Y') && tokens[i].width == 2;
      if (tokens[i].letter != 0 && !is_short_year) {
        set(tokens[i].letter, runtime::parse_integer(text.substr(0, *length)).value_or(-1));
      }
      text.remove_prefix(*length);
    }
  }

  // On the wall clock, by the fields from the year down to the first that is missing.
  [[nodiscard]] Period period() const {
    const auto& [year, week_year, month, day, day_of_year, hour, minute] = values_;
    if (!year && week_year) return days(new_year(*week_year) - 7, new_year(*week_year + 1));
    if (!year) return {};
    if (!day_of_year && !month) return days(new_year(*year), new_year(*year + 1));
    const std::int32_t months = *year * 12 + month.value_or(1) - 1;
    const std::int32_t first = runtime::clamped_date(months, 1);
    if (!day_of_year && !day) return days(first, runtime::clamped_date(months + 1, 1));
    const std::int32_t date = (day_of_year ? new_year(*year) + *day_of_year : first + *day) - 1;
    if (!hour) return days(date, date + 1);
    const std::int64_t begin = date * kDayMillis + *hour * runtime::kMillisPerHour +
                               minute.value_or(0) * runtime::kMillisPerMinute;
    return {begin, begin + (minute ? runtime::kMillisPerMinute : runtime::kMillisPerHour)};
  }

 private:
  static constexpr std::string_view kLetters = "yYMdDHm";
  static constexpr std::array kLargest{9999, 9999, 12, 31, 366, 23, 59};

  static std::int32_t new_year(std::int32_t year) { return runtime::days_from_civil({year, 1, 1}); }
  static Period days(std::int32_t begin, std::int32_t end) {
    return {begin * kDayMillis, end * kDayMillis};
  }

  static bool is_name(const PatternToken& token) {
    return token.letter == 'E' || token.letter == 'a' || (token.letter == 'M' && token.width >= 3);
  }

  static std::size_t most_digits(const PatternToken& token) {
    if (token.letter == 'y' || token.letter == 'Y') return token.width == 2 ? 2 : 4;
    if (token.letter == 'D' || token.letter == 'S') return 3;
    return token.letter == 'F' || token.letter == 'W' || token.letter == 'u' ? 1 : 2;
  }

  // Of the token's text, unless that is in doubt.
  static std::optional<std::size_t> length_of(const PatternToken& token,
                                              std::span<const PatternToken> rest,
                                              std::string_view text) {
    if (token.letter == 0) return token.literal.size();
    if (token.letter == 'a') return 2;
    // The last days of 9999 lie in the week year 10000, which has a digit more.
    if (token.letter == 'Z' || token.letter == 'X' ||
        (token.letter == 'Y' && text.starts_with("1000")))
      return {};
    const bool has_next = !rest.empty();
    const char next = has_next && rest.front().letter == 0 ? rest.front().literal[0] : '\0';
    if (is_name(token)) {
      if (token.width <= 3) return 3;
      if (grammar::is_ascii_letter(next)) return {};
      return std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1), text.size());
    }
    if (token.width >= most_digits(token)) return token.width;
    if (has_next && (rest.front().letter == 0 ? next == '\0' || grammar::is_digit(next)
                                              : !is_name(rest.front())))
      return {};
    return std::min(text.find_first_not_of("0123456789"), text.size());
  }

  std::array<std::optional<std::int32_t>, kLetters.size()> values_;
};

// The days by which an operation moves a time, give or take the second number.
std::pair<std::int64_t, std::int64_t> shift_of(const grammar::MacroOperation& operation) {
  const bool moves = operation.symbol == '+' || operation.symbol == '-';
  const std::int64_t amount = !moves                    ? 0
                              : operation.symbol == '+' ? operation.amount
                                                        : -operation.amount;
  // 4800 months have 146097 days, and no run of months is ten days off that average.
  const auto months = [](std::int64_t count) { return count * 146'097 / 4'800; };
  switch (operation.unit) {
    case 'y': return {months(amount * 12), moves ? 10 : kAnyShift};
    case 'M': return {months(amount), moves ? 10 : 366};
    case 'Q':
    case 'q': return {months(amount * 3), moves ? 75 : 366};
    case 'd': return {amount, moves ? 0 : 31};
    case 'D': return {amount, moves ? 0 : 366};
    case 'E': return {amount, moves ? 0 : 7};
    case 'F':
    case 'W': return {amount * 7, moves ? 0 : 42};
    case 'w': return {amount * 7, moves ? 0 : 378};
    case 'z': return {0, 2};
    default: return {amount * finest_unit({&operation.unit, 1}) / kDayMillis, 2};
  }
}

std::vector<PatternToken> tokens_of(std::string_view pattern) {
  const runtime::TimePattern parsed{pattern};
  return {parsed.tokens().begin(), parsed.tokens().end()};
}

}  // namespace

TimeBounds::TimeBounds(const std::vector<grammar::StrategyField>& fields, runtime::Zone zone)
    : zone_{std::move(zone)} {
  for (const grammar::StrategyField& field : fields) {
    if (field.kind == grammar::FieldKind::DateMacro) {
      const Reading& reading = readings_.emplace_back(macro_reading(field.macro));
      slack_ = std::max(slack_, (reading.most_shift - reading.least_shift) * kDayMillis);
    } else if (field.kind <= grammar::FieldKind::Minute) {
      readings_.push_back({field.kind});
    } else {
      readings_.push_back(
          {field.kind,
           tokens_of(field.is_transform() ? transform_pattern(field.kind) : field.format)});
    }
  }
}

TimeBounds::Reading TimeBounds::macro_reading(const grammar::Macro& macro) {
  Reading reading{grammar::FieldKind::DateMacro, tokens_of(macro.patterns.front())};
  if (macro.starts_at_last_day) reading.most_shift = 31;
  for (const grammar::MacroOperation& operation : macro.operations) {
    // A gap in the zone can add up to a day to any step.
    const auto [days, doubt] = shift_of(operation);
    reading.least_shift += std::clamp(days, -2 * kAnyShift, 2 * kAnyShift) - doubt;
    reading.most_shift += std::clamp(days, -2 * kAnyShift, 2 * kAnyShift) + doubt + 1;
  }
  return reading;
}

Period TimeBounds::period_of(Segments segments) const {
  Period instants;
  Period wall;
  KnownFields shared;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const Reading& reading = readings_[i];
    if (reading.kind <= grammar::FieldKind::Minute) {
      shared.set("yMdHm"[static_cast<std::size_t>(reading.kind)], segments[i] -> value -> number);
      continue;
    }
    const bool is_utc = reading.kind >= grammar::FieldKind::IcebergIdentity;
    if (!is_utc && reading.least_shift == 0 && reading.most_shift == 0) {
      shared.read(reading.tokens, segments[i]->text);
      continue;
    }
    KnownFields own;
    own.read(reading.tokens, segments[i]->text);
    const Period printed = own.period();
    Period& narrowed = is_utc ? instants : wall;
    narrowed = common_part(narrowed, {printed.begin - reading.most_shift * kDayMillis,
                                      printed.end - reading.least_shift * kDayMillis});
  }
  wall = common_part(wall, shared.period());
  const bool is_unbounded = wall.begin == Period{}.begin && wall.end == Period{}.end;
  return is_unbounded ? instants : common_part(instants, instants_showing(wall));
}

// Near a change of the clocks, by the offsets on both sides of it.
Period TimeBounds::instants_showing(Period wall) const {
  if (const auto offset = zone_.fixed_offset()) return {wall.begin - *offset, wall.end - *offset};
  const auto offsets_near = [&](std::int64_t time) {
    std::pair<std::int64_t, std::int64_t> range{kDayMillis, -kDayMillis};
    for (std::optional at = time - kDayMillis; at && *at <= time + kDayMillis;
         at = zone_.next_transition(*at)) {
      const std::int64_t offset = zone_.offset_at(*at);
      range = {std::min(range.first, offset), std::max(range.second, offset)};
    }
    return range;
  };
  return {wall.begin - offsets_near(wall.begin).second, wall.end - offsets_near(wall.end).first};
}

}  // namespace partita::compiler
