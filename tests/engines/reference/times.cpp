#include "tests/engines/reference/times.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <stdexcept>

namespace partita::reference {

namespace chrono = std::chrono;

std::int64_t divide_down(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

std::string padded(std::int64_t number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

cctz::time_zone zone_named(const std::string& name) {
  if (name[0] == '+' || name[0] == '-') {
    const chrono::minutes size{std::stoi(name.substr(1, 2)) * 60 + std::stoi(name.substr(4))};
    return cctz::fixed_time_zone(name[0] == '+' ? size : -size);
  }
  cctz::time_zone zone;
  if (!cctz::load_time_zone(name, &zone)) throw std::invalid_argument{"no zone " + name};
  return zone;
}

Civil::Civil(std::int64_t wall_millis) : days{divide_down(wall_millis, kDay)} {
  if (days < days_of(0, 1, 1) || days > days_of(19'999, 12, 31)) throw Failure{};
  const chrono::year_month_day date{chrono::sys_days{chrono::days{days}}};
  const chrono::hh_mm_ss time{chrono::milliseconds{wall_millis - days * kDay}};
  year = static_cast<int>(date.year());
  month = static_cast<int>(static_cast<unsigned>(date.month()));
  day = static_cast<int>(static_cast<unsigned>(date.day()));
  hour = static_cast<int>(time.hours().count());
  minute = static_cast<int>(time.minutes().count());
  second = static_cast<int>(time.seconds().count());
  milli = static_cast<int>(time.subseconds().count());
}

int Civil::day_of_year() const { return static_cast<int>(days - days_of(year, 1, 1)) + 1; }

int Civil::weekday() const {
  return static_cast<int>(chrono::weekday{chrono::sys_days{chrono::days{days}}}.c_encoding());
}

int Civil::week(int place) const {
  const int sunday_before = place - weekday();
  return sunday_before <= 1 ? 1 : (sunday_before - 2) / 7 + 2;
}

std::int64_t days_of(std::int64_t year, std::int64_t month, std::int64_t day) {
  const std::int64_t carry = divide_down(month - 1, 12);
  if (year + carry < 0 || year + carry > 19'999) throw Failure{};
  const auto in_month =
      chrono::year{static_cast<int>(year + carry)} / static_cast<int>(month - 12 * carry);
  const std::int64_t last = chrono::sys_days{in_month / chrono::last}.time_since_epoch().count();
  return std::min(last, chrono::sys_days{in_month / 1}.time_since_epoch().count() + day - 1);
}

Time Time::at_wall(std::int64_t wall, const cctz::time_zone& zone,
                   std::optional<std::int64_t> preferred_offset) {
  const std::int64_t seconds = divide_down(wall, 1000);
  const auto found = zone.lookup(cctz::civil_second{1970} + seconds);
  const auto at = [&](auto point) {
    return Time{point.time_since_epoch().count() * 1000 + (wall - seconds * 1000), zone};
  };
  const bool is_repeated = found.kind == cctz::time_zone::civil_lookup::REPEATED;
  return at(is_repeated && at(found.post).offset() == preferred_offset ? found.post : found.pre);
}

std::int64_t Time::offset() const {
  const chrono::sys_seconds point{chrono::seconds{divide_down(instant, 1000)}};
  return std::int64_t{zone.lookup(point).offset} * 1000;
}

Time Time::checked() const {
  if (civil().year < 1 || civil().year > 9999) throw Failure{};
  return *this;
}

namespace {

Time with_wall(const Time& time, std::int64_t wall) {
  static_cast<void>(Civil{wall});
  return Time::at_wall(wall, time.zone, time.offset());
}

Time add_days(const Time& time, std::int64_t days) {
  return with_wall(time, time.wall() + days * kDay);
}

Time with_date(const Time& time, std::int64_t year, std::int64_t month, std::int64_t day) {
  return add_days(time, days_of(year, month, day) - time.civil().days);
}

Time seen_at(const Time& time, std::int64_t offset) {
  if (offset < -18 * kHour || offset > 18 * kHour) throw Failure{};
  return {time.instant, cctz::fixed_time_zone(chrono::seconds{offset / 1000})};
}

std::int64_t millis_in(char unit) {
  switch (unit) {
    case 'a': return 12 * kHour;
    case 'm': return 60'000;
    case 's': return 1000;
    case 'S': return 1;
    default: return kHour;
  }
}

// What `~` sets and `%` reads.
std::int64_t field_of(const Civil& now, char unit) {
  switch (unit) {
    case 'M': return now.month;
    case 'Q':
    case 'q': return (now.month + 2) / 3;
    case 'd': return now.day;
    case 'D': return now.day_of_year();
    case 'E': return now.weekday() + 1;
    case 'F': return (now.day + 6) / 7;
    case 'w': return now.week(now.day_of_year());
    case 'W': return now.week(now.day);
    case 'K': return now.hour % 12;
    case 'a': return now.hour / 12;
    case 'm': return now.minute;
    case 's': return now.second;
    case 'S': return now.milli;
    default: return now.hour;
  }
}

Time set_field(const Time& time, char unit, std::int64_t value) {
  const Civil now = time.civil();
  const std::int64_t change = value - field_of(now, unit);
  switch (unit) {
    case 'y': return with_date(time, value, now.month, now.day);
    case 'M': return with_date(time, now.year, value, now.day);
    case 'Q': return with_date(time, now.year, value * 3 - 2, now.day);
    case 'q': return with_date(time, now.year, value * 3, now.day);
    case 'd': return with_date(time, now.year, now.month, value);
    case 'D': return add_days(time, std::min(change, days_of(now.year, 12, 31) - now.days));
    case 'E': return add_days(time, change);
    case 'F':
      return add_days(time,
                      7 * std::min(change, (days_of(now.year, now.month, 31) - now.days) / 7));
    case 'w':
    case 'W': return add_days(time, 7 * change);
    case 'k': return set_field(time, 'H', value % 24);
    case 'h': return set_field(time, 'K', value % 12);
    case 'z': return seen_at(time, value * kHour);
    default: return with_wall(time, time.wall() + change * millis_in(unit));
  }
}

Time add_to_field(const Time& time, char unit, std::int64_t count) {
  const Civil now = time.civil();
  switch (unit) {
    case 'y':
    case 'M':
    case 'Q':
    case 'q': return set_field(time, unit, (unit == 'y' ? now.year : field_of(now, unit)) + count);
    case 'd':
    case 'D':
    case 'E': return add_days(time, count);
    case 'F':
    case 'w':
    case 'W': return add_days(time, 7 * count);
    case 'z': return seen_at(time, time.offset() + count * kHour);
    default: return {time.instant + count * millis_in(unit), time.zone};
  }
}

Time reduce_field(const Time& time, char unit, std::int64_t modulus) {
  if (unit == 'z') return seen_at(time, 0);
  if (unit == 'k' || unit == 'h') unit = 'H';
  const std::int64_t first = std::string_view{"MQqdDEFwW"}.find(unit) == std::string::npos ? 0 : 1;
  return set_field(time, unit, (field_of(time.civil(), unit) - first) % modulus + first);
}

std::string name_in_width(const std::string& name, std::size_t width) {
  return width >= 4 ? name : name.substr(0, 3);
}

std::string offset_text(std::int64_t offset, char letter, std::size_t width) {
  if (letter == 'X' && offset == 0) return "Z";
  const std::int64_t minutes = std::abs(offset) / 60'000;
  std::string hours = (offset < 0 ? "-" : "+") + padded(minutes / 60, 2);
  if (letter == 'X' && width == 1) return hours;
  return hours + (letter == 'X' && width == 3 ? ":" : "") + padded(minutes % 60, 2);
}

std::string letter_text(char letter, std::size_t width, const Time& time) {
  static const std::array<std::string, 12> kMonths{"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};
  static const std::array<std::string, 7> kWeekdays{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                    "Thursday", "Friday", "Saturday"};
  const Civil now = time.checked().civil();
  const bool holds_new_year = now.month == 12 && now.day + 6 - now.weekday() > 31;
  const int year = now.year + (letter == 'Y' && holds_new_year ? 1 : 0);
  switch (letter) {
    case 'y':
    case 'Y': return padded(width == 2 ? year % 100 : year, width);
    case 'M':
      return width < 3 ? padded(now.month, width) : name_in_width(kMonths[now.month - 1], width);
    case 'w': return padded(holds_new_year ? 1 : field_of(now, 'w'), width);
    case 'u': return padded(now.weekday() == 0 ? 7 : now.weekday(), width);
    case 'E': return name_in_width(kWeekdays[now.weekday()], width);
    case 'a': return now.hour < 12 ? "AM" : "PM";
    case 'k': return padded(now.hour == 0 ? 24 : now.hour, width);
    case 'h': return padded(now.hour % 12 == 0 ? 12 : now.hour % 12, width);
    case 'Z':
    case 'X': return offset_text(time.offset(), letter, width);
    default: return padded(field_of(now, letter), width);
  }
}

}  // namespace

std::string expand(const Macro& macro, Time time) {
  std::string pattern = macro.format;
  if (const std::size_t last_day = pattern.find("ld"); last_day != std::string::npos) {
    time = set_field(time, 'd', 31);
    pattern.replace(last_day, 2, "dd");
  }
  for (const auto& [sign, number, unit] : macro.operations) {
    time = sign == '~'   ? set_field(time, unit, number)
           : sign == '%' ? reduce_field(time, unit, number)
                         : add_to_field(time, unit, sign == '+' ? number : -number);
  }
  return format_time(pattern, time);
}

std::string format_time(const std::string& pattern, const Time& time) {
  std::string text;
  bool is_quoted = false;
  for (std::size_t at = 0, width = 1; at < pattern.size(); at += width, width = 1) {
    const char letter = pattern[at];
    if (letter == '\'') {
      is_quoted = !is_quoted;
    } else if (is_quoted || std::isalpha(static_cast<unsigned char>(letter)) == 0) {
      text += letter;
    } else {
      while (pattern[at + width] == letter) ++width;
      text += letter_text(letter, width, time);
    }
  }
  return text;
}

std::optional<std::int64_t> parse_time(const std::string& pattern, const std::string& text) {
  if (text.size() != pattern.size()) return std::nullopt;
  std::map<char, std::int64_t> fields;
  for (std::size_t at = 0; at < text.size(); ++at) {
    fields[pattern[at]] = fields[pattern[at]] * 10 + (text[at] - '0');
  }
  try {
    const std::int64_t wall = days_of(fields['y'], fields['M'], fields['d']) * kDay +
                              ((fields['H'] * 60 + fields['m']) * 60 + fields['s']) * 1000;
    if (format_time(pattern, {wall}) == text) return wall;
  } catch (const Failure&) {
    // No such year.
  }
  return std::nullopt;
}

}  // namespace partita::reference
