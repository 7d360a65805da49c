// Trigger rules and their calendars, as written.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace partita::grammar {

inline constexpr std::array<std::string_view, 12> kMonthNames{
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> kWeekdayNames{
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

// Strictly ascending.
using NumberSet = std::vector<std::int64_t>;

// Dates are days since 1970, and weekday 0 is Sunday.
struct WorkCalendar {
  NumberSet weekend{0, 6};
  NumberSet holidays{};
  NumberSet workdays{};
  std::map<std::string, NumberSet> tags{};
  NumberSet years{};  // empty if it covers all
};

// In the order of their keys in rule.cpp.
enum class ConditionKind : std::uint8_t {
  Month,
  Weekday,
  Day,
  DateType,
  Workday,
  Tag,
  Task,
  All,
  Any,
  Not,
};

struct Condition {
  ConditionKind kind = ConditionKind::All;
  std::size_t number = 0;  // from 0, in the order of the text
  bool on_business_date = false;
  NumberSet numbers{};         // the months, weekdays or days
  bool includes_last = false;  // Day and Workday
  bool wants_workday = false;  // DateType
  bool wants_manual = false;   // Task
  std::vector<std::string> tags{};
  std::vector<Condition> operands{};
};

struct Rule {
  std::string filter{};  // not yet parsed; empty if there is none
  std::optional<Condition> when{};
  WorkCalendar calendar{};
};

// An empty `calendar` is the default one. Throws Error (Rule).
[[nodiscard]] Rule parse_rule(std::string_view rule, std::string_view calendar);

}  // namespace partita::grammar
