#include "runtime/moment.hpp"

#include "runtime/calendar.hpp"
#include "runtime/cursor.hpp"
#include "runtime/value_text.hpp"

namespace partita::runtime {
namespace {

void read_time_of_day(Cursor& cursor, bool is_compact_date, Moment& moment) {
  const std::size_t before = cursor.rest().size();
  std::int64_t seconds = cursor.number(1, 2, 23) * std::int64_t{3'600};
  const bool is_compact =
      is_compact_date && before - cursor.rest().size() == 2 && cursor.at_digit();
  if (!is_compact && !cursor.accept(':')) cursor.fail();
  seconds += cursor.number(2, 2, 59) * std::int64_t{60};
  std::int64_t nanos = 0;
  if (is_compact ? cursor.at_digit() : cursor.accept(':')) {
    seconds += cursor.number(2, 2, 59);
    if (cursor.accept('.') || cursor.accept(',')) {
      const std::size_t start = cursor.rest().size();
      nanos = cursor.number(1, 9, 999'999'999);
      moment.fraction_digits = static_cast<int>(start - cursor.rest().size());
      nanos *= static_cast<std::int64_t>(power_of_ten(9 - moment.fraction_digits));
    }
  }
  moment.has_time = true;
  moment.nanos_of_day = seconds * 1'000'000'000 + nanos;
  if (cursor.rest().empty()) return;
  cursor.accept(' ');
  moment.offset_seconds = cursor.accept("UTC") ? 0 : cursor.offset();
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
  Cursor cursor{text};
  CivilDate date{.year = cursor.number(4, 4, 9'999)};
  const char separator = cursor.peek();
  const bool is_compact = separator != '-' && separator != '/' && separator != '.';
  for (std::int32_t* part : {&date.month, &date.day}) {
    if (!is_compact && !cursor.accept(separator)) return std::nullopt;
    *part = cursor.number(is_compact ? 2 : 1, 2, 31);
  }
  if (date.year == 0 || date.month == 0 || date.month > 12 || date.day == 0 ||
      date.day > days_in_month(date.year, date.month)) {
    return std::nullopt;
  }
  Moment moment{.days = days_from_civil(date)};
  if (cursor.accept('T') || cursor.accept(' ') || cursor.accept('t')) {
    read_time_of_day(cursor, is_compact, moment);
  }
  return cursor.is_done() ? std::optional{moment} : std::nullopt;
}

}  // namespace partita::runtime
