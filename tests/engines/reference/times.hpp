// Clocks, date macros and patterns, the slow and obvious way: with std::chrono and cctz.
#pragma once

#include <cctz/time_zone.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "tests/engines/reference/model.hpp"

namespace partita::reference {

// Thrown for whatever is a record's error.
struct Failure {};

inline constexpr std::int64_t kHour = 3'600'000;
inline constexpr std::int64_t kDay = 24 * kHour;

[[nodiscard]] std::int64_t divide_down(std::int64_t value, std::int64_t divisor);
[[nodiscard]] std::string padded(std::int64_t number, std::size_t width);
// An IANA name, or `+hh:mm`.
[[nodiscard]] cctz::time_zone zone_named(const std::string& name);

// A wall clock's reading, taken apart. Fails outside the years 0 to 19999, which is as far as a
// macro may stray between its steps.
struct Civil {
  explicit Civil(std::int64_t wall_millis);

  [[nodiscard]] int day_of_year() const;
  [[nodiscard]] int weekday() const;  // 0 is Sunday
  // Of the year or month, given the day's place in it. The first day is in week 1.
  [[nodiscard]] int week(int place) const;

  std::int64_t days;
  int year, month, day, hour, minute, second, milli;
};

// The day is clamped to the month. Fails as Civil does.
[[nodiscard]] std::int64_t days_of(std::int64_t year, std::int64_t month, std::int64_t day);

// An instant as seen in a zone, in milliseconds.
struct Time {
  std::int64_t instant = 0;
  cctz::time_zone zone = cctz::utc_time_zone();

  [[nodiscard]] static Time at_wall(std::int64_t wall, const cctz::time_zone& zone,
                                    std::optional<std::int64_t> preferred_offset = {});
  [[nodiscard]] std::int64_t offset() const;
  [[nodiscard]] std::int64_t wall() const { return instant + offset(); }
  [[nodiscard]] Civil civil() const { return Civil{wall()}; }
  // Itself, unless it fails for being outside the years 1 to 9999.
  [[nodiscard]] Time checked() const;
};

[[nodiscard]] std::string expand(const Macro& macro, Time base);
// By the letters of Java's SimpleDateFormat.
[[nodiscard]] std::string format_time(const std::string& pattern, const Time& time);
// The wall time of text in a pattern of fixed-width `yyyy MM dd HH mm ss`, if it is a real one.
[[nodiscard]] std::optional<std::int64_t> parse_time(const std::string& pattern,
                                                     const std::string& text);

}  // namespace partita::reference
