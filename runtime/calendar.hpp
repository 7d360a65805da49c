// The proleptic Gregorian calendar, on days since 1970-01-01.
#pragma once

#include <algorithm>
#include <cstdint>

namespace partita::runtime {

inline constexpr std::int64_t kMillisPerSecond = 1'000;
inline constexpr std::int64_t kMillisPerMinute = 60'000;
inline constexpr std::int64_t kMillisPerHour = 3'600'000;
inline constexpr std::int64_t kMillisPerDay = 86'400'000;
inline constexpr std::int64_t kMicrosPerDay = kMillisPerDay * 1'000;

// The years 1 to 9999, which are all that a result may have.
inline constexpr std::int32_t kFirstDay = -719'162;
inline constexpr std::int32_t kLastDay = 2'932'896;
inline constexpr std::int64_t kFirstMilli = kFirstDay * kMillisPerDay;
inline constexpr std::int64_t kLastMilli = (kLastDay + 1) * kMillisPerDay - 1;

// Division and remainder that round down, for a positive divisor.
template <typename T>
constexpr T floor_div(T value, T divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

template <typename T>
constexpr T floor_mod(T value, T divisor) {
  const T rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

struct CivilDate {
  std::int32_t year = 1970;
  std::int32_t month = 1;
  std::int32_t day = 1;

  bool operator==(const CivilDate& other) const = default;
};

// The two conversions follow Neri and Schneider (doi:10.1002/spe.3172): count from a March 1 far
// enough back to stay unsigned, so that the leap day ends the year. They are exact for the years
// -399 to 20000, and give a harmless wrong answer outside them.
inline constexpr std::uint32_t kShiftYears = 400;
inline constexpr std::uint32_t kShiftDays = 719'468 + 146'097;

constexpr CivilDate civil_from_days(std::int32_t days) {
  const std::uint32_t quarter_days = 4 * (static_cast<std::uint32_t>(days) + kShiftDays) + 3;
  const std::uint32_t century = quarter_days / 146'097;
  const std::uint32_t in_century = (quarter_days % 146'097) | 3U;
  const std::uint32_t day_of_year = in_century % 1'461 / 4;
  const std::uint32_t month_and_day = 2'141 * day_of_year + 197'913;
  const std::uint32_t is_early = day_of_year >= 306 ? 1 : 0;
  return {static_cast<std::int32_t>(100 * century + in_century / 1'461 + is_early - kShiftYears),
          static_cast<std::int32_t>((month_and_day >> 16U) - 12 * is_early),
          static_cast<std::int32_t>((month_and_day & 0xFFFFU) / 2'141 + 1)};
}

constexpr std::int32_t days_from_civil(CivilDate date) {
  const std::uint32_t is_early = date.month <= 2 ? 1 : 0;
  const std::uint32_t year = static_cast<std::uint32_t>(date.year) + kShiftYears - is_early;
  const std::uint32_t month = static_cast<std::uint32_t>(date.month) + 12 * is_early;
  const std::uint32_t year_days = 1'461 * year / 4 - year / 100 + year / 400;
  const std::uint32_t month_days = (979 * month - 2'919) / 32;
  return static_cast<std::int32_t>(year_days + month_days + static_cast<std::uint32_t>(date.day) -
                                   1 - kShiftDays);
}

constexpr bool is_leap_year(std::int32_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

constexpr std::int32_t days_in_month(std::int32_t year, std::int32_t month) {
  if (month == 2) return is_leap_year(year) ? 29 : 28;
  return 30 + ((month + month / 8) & 1);
}

// 0 is Sunday.
constexpr std::int32_t weekday(std::int32_t days) {
  return static_cast<std::int32_t>(floor_mod<std::int64_t>(std::int64_t{days} + 4, 7));
}

// `months` is year * 12 + month - 1. A day past the month's end becomes its last.
constexpr std::int32_t clamped_date(std::int32_t months, std::int32_t day) {
  const std::int32_t year = floor_div(months, 12);
  const std::int32_t month = floor_mod(months, 12) + 1;
  return days_from_civil({year, month, std::min(day, days_in_month(year, month))});
}

static_assert(days_from_civil({1, 1, 1}) == kFirstDay);
static_assert(days_from_civil({9999, 12, 31}) == kLastDay);
static_assert(civil_from_days(19'782) == CivilDate{2024, 2, 29});
static_assert(clamped_date(2023 * 12 + 1, 31) == days_from_civil({2023, 2, 28}));
static_assert(weekday(0) == 4);

}  // namespace partita::runtime
