#include "runtime/moment.hpp"

#include "runtime/calendar.hpp"
#include "runtime/cursor.hpp"
#include "runtime/value_text.hpp"

namespace partita::runtime {
namespace {

constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

// The usual spelling, `2024-02-29T10:00:00`, has every digit in a known place.
bool has_full_layout(std::string_view text) {
  constexpr std::string_view kLayout = "0000-00-00T00:00:00";
  if (text.size() < kLayout.size()) return false;
  bool fits = text[10] == 'T' || text[10] == ' ';
#pragma GCC unroll 19
  for (std::size_t at = 0; at < kLayout.size(); ++at) {
    if (kLayout[at] == '0') {
      fits &= static_cast<unsigned char>(text[at] - '0') <= 9;
    } else if (at != 10) {
      fits &= text[at] == kLayout[at];
    }
  }
  return fits;
}

bool is_in_calendar(CivilDate date) {
  return date.year > 0 && date.month > 0 && date.month <= 12 && date.day > 0 &&
         date.day <= days_in_month(date.year, date.month);
}

void read_fraction(Cursor& cursor, Moment& moment) {
  if (!cursor.accept('.') && !cursor.accept(',')) return;
  const std::size_t start = cursor.rest().size();
  const std::int64_t digits = cursor.number(1, 9, 999'999'999);
  moment.fraction_digits = static_cast<int>(start - cursor.rest().size());
  moment.nanos_of_day +=
      digits * static_cast<std::int64_t>(power_of_ten(9 - moment.fraction_digits));
}

void read_offset(Cursor& cursor, Moment& moment) {
  if (cursor.rest().empty()) return;
  cursor.accept(' ');
  moment.offset_seconds = cursor.accept("UTC") ? 0 : cursor.offset();
}

std::optional<Moment> parse_full_layout(std::string_view text) {
  const auto pair = [text](std::size_t at) { return (text[at] - '0') * 10 + text[at + 1] - '0'; };
  const CivilDate date{pair(0) * 100 + pair(2), pair(5), pair(8)};
  if (!is_in_calendar(date) || pair(11) > 23 || pair(14) > 59 || pair(17) > 59) return std::nullopt;
  Moment moment{.days = days_from_civil(date),
                .nanos_of_day = (pair(11) * 3'600 + pair(14) * 60 + pair(17)) * kNanosPerSecond,
                .has_time = true};
  Cursor cursor{text.substr(19)};
  read_fraction(cursor, moment);
  read_offset(cursor, moment);
  return cursor.is_done() ? std::optional{moment} : std::nullopt;
}

void read_time_of_day(Cursor& cursor, bool is_compact_date, Moment& moment) {
  const std::size_t before = cursor.rest().size();
  std::int64_t seconds = cursor.number(1, 2, 23) * std::int64_t{3'600};
  const bool is_compact =
      is_compact_date && before - cursor.rest().size() == 2 && cursor.at_digit();
  if (!is_compact && !cursor.accept(':')) cursor.fail();
  seconds += cursor.number(2, 2, 59) * std::int64_t{60};
  if (is_compact ? cursor.at_digit() : cursor.accept(':')) {
    seconds += cursor.number(2, 2, 59);
    read_fraction(cursor, moment);
  }
  moment.has_time = true;
  moment.nanos_of_day += seconds * kNanosPerSecond;
  read_offset(cursor, moment);
}

}  // namespace

std::int64_t Moment::wall_micros() const { return days * kMicrosPerDay + nanos_of_day / 1'000; }

std::int64_t Moment::instant_micros(const Zone& zone) const {
  const std::int64_t wall = wall_micros();
  if (offset_seconds) return wall - std::int64_t{*offset_seconds} * 1'000'000;
  constexpr std::int64_t kPerMilli = 1'000;
  return zone.instant_of(floor_div(wall, kPerMilli)) * kPerMilli + floor_mod(wall, kPerMilli);
}

std::optional<Moment> parse_moment(std::string_view text) {
  if (has_full_layout(text)) return parse_full_layout(text);
  Cursor cursor{text};
  CivilDate date{.year = cursor.number(4, 4, 9'999)};
  const char separator = cursor.peek();
  const bool is_compact = separator != '-' && separator != '/' && separator != '.';
  for (std::int32_t* part : {&date.month, &date.day}) {
    if (!is_compact && !cursor.accept(separator)) return std::nullopt;
    *part = cursor.number(is_compact ? 2 : 1, 2, 31);
  }
  if (!is_in_calendar(date)) return std::nullopt;
  Moment moment{.days = days_from_civil(date)};
  if (cursor.accept('T') || cursor.accept(' ') || cursor.accept('t')) {
    read_time_of_day(cursor, is_compact, moment);
  }
  return cursor.is_done() ? std::optional{moment} : std::nullopt;
}

}  // namespace partita::runtime
