#include "grammar/rule.hpp"

#include <algorithm>
#include <span>

#include "grammar/json_form.hpp"
#include "runtime/calendar.hpp"
#include "runtime/moment.hpp"
#include "runtime/text.hpp"
#include "runtime/value_text.hpp"

namespace partita::grammar {
namespace {

// Where a member's value stands, for the values inside it.
std::string spot_within(std::string_view where, const Json& member) {
  return (where.empty() ? "" : std::string{where} + ", ") + runtime::in_quotes(member.key);
}

void make_number_set(NumberSet& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

// What rules and calendars both need of their JSON.
class ScheduleForm : public JsonForm {
 public:
  ScheduleForm(std::string_view text, std::string_view noun)
      : JsonForm{text, ErrorCode::Rule, noun} {}

  // For each of `keys`, in any letter case, the object's member or null.
  [[nodiscard]] std::vector<const Json*> members(const Json& object,
                                                 const std::vector<std::string>& keys,
                                                 std::string_view where) const {
    expect(object, Json::Shape::Object, where);
    std::vector<const Json*> found(keys.size());
    for (const Json& item : object.items) {
      const Json key{.span = item.key_span};
      const std::string name = runtime::ascii_lower(item.key);
      const auto known = std::ranges::find(keys, name, runtime::ascii_lower);
      if (known == keys.end()) {
        fail(key, where, "unknown key " + runtime::in_quotes(item.key),
             suggestion(item.key, keys, "the keys"));
      }
      const Json*& slot = found[static_cast<std::size_t>(known - keys.begin())];
      if (slot != nullptr) fail(key, where, "the key \"" + *known + "\" is repeated");
      slot = &item;
    }
    return found;
  }

  // A list's items, or a single value as a list of itself.
  [[nodiscard]] static std::span<const Json> listed(const Json& value) {
    return value.is_array() ? std::span{value.items} : std::span{&value, 1};
  }

  // `read` takes an item and its place, and gives its number.
  template <typename Read>
  [[nodiscard]] static NumberSet numbers(const Json& member, std::string_view where,
                                         const Read& read) {
    NumberSet all;
    const std::string spot = member.is_array() ? spot_within(where, member) : std::string{where};
    for (const Json& item : listed(member)) all.push_back(read(item, spot));
    make_number_set(all);
    return all;
  }

  [[nodiscard]] NumberSet weekdays(const Json& member, std::string_view where) const {
    return numbers(member, where, [this](const Json& item, std::string_view spot) {
      if (const auto index = named(item, kWeekdayNames)) return *index;
      // Numbers are refused, since calendars disagree on which day is 1.
      fail(item, spot, runtime::in_quotes(item.text) + " is no weekday",
           "write mon, tue, wed, thu, fri, sat or sun");
    });
  }

  [[nodiscard]] NumberSet months(const Json& member, std::string_view where) const {
    return numbers(member, where, [this](const Json& item, std::string_view spot) {
      const auto index = named(item, kMonthNames);
      return index ? *index + 1 : integer(item, 1, 12, spot);
    });
  }

  [[nodiscard]] NumberSet dates(const Json& member, std::string_view where) const {
    return numbers(member, where, [this](const Json& item, std::string_view spot) {
      const auto moment = runtime::parse_moment(item.text);
      if (moment && moment->nanos_of_day == 0) return std::int64_t{moment->days};
      fail(item, spot, runtime::in_quotes(item.text) + " is no date",
           "write a day that exists, year first and without a time: \"2024-10-01\"");
    });
  }

 private:
  // The English name that the value spells, whole or in at least three letters.
  static std::optional<std::int64_t> named(const Json& value,
                                           std::span<const std::string_view> names) {
    const std::string word = runtime::ascii_lower(value.text);
    const auto found = std::ranges::find_if(names, [&](std::string_view name) {
      return word.size() >= 3 && runtime::ascii_lower(name).starts_with(word);
    });
    if (found == names.end()) return std::nullopt;
    return found - names.begin();
  }
};

NumberSet years_mentioned(const WorkCalendar& calendar) {
  NumberSet years;
  const auto add = [&](const NumberSet& dates) {
    for (const auto date : dates) {
      years.push_back(runtime::civil_from_days(static_cast<std::int32_t>(date)).year);
    }
  };
  add(calendar.holidays);
  add(calendar.workdays);
  for (const auto& [tag, dates] : calendar.tags) add(dates);
  make_number_set(years);
  return years;
}

void refuse_worked_holidays(const ScheduleForm& form, const Json& workdays,
                            const NumberSet& holidays) {
  for (const Json& item : ScheduleForm::listed(workdays)) {
    if (std::ranges::binary_search(holidays, form.dates(item, "calendar").at(0))) {
      form.fail(item, "calendar", item.text + " is both a holiday and a workday",
                "take it off one of the lists");
    }
  }
}

WorkCalendar parse_work_calendar(std::string_view text) {
  constexpr std::string_view kWhere = "calendar";
  const ScheduleForm form{text, kWhere};
  const auto found =
      form.members(form.root(), {"weekend", "holidays", "workdays", "tags", "years"}, kWhere);
  WorkCalendar calendar;
  if (const Json* weekend = found[0]) calendar.weekend = form.weekdays(*weekend, kWhere);
  if (const Json* holidays = found[1]) calendar.holidays = form.dates(*holidays, kWhere);
  if (const Json* workdays = found[2]) {
    calendar.workdays = form.dates(*workdays, kWhere);
    refuse_worked_holidays(form, *workdays, calendar.holidays);
  }
  if (const Json* tags = found[3]) {
    form.expect(*tags, Json::Shape::Object, kWhere);
    for (const Json& tag : tags->items) {
      calendar.tags[tag.key] = form.dates(tag, spot_within(kWhere, *tags));
    }
  }
  if (const Json* years = found[4]) {
    calendar.years = ScheduleForm::numbers(*years, kWhere, [&](const Json& item, auto spot) {
      return form.integer(item, 1, 9'999, spot);
    });
    if (calendar.years.empty()) form.fail(*years, kWhere, "the list of years is empty");
  } else if (!calendar.holidays.empty()) {
    calendar.years = years_mentioned(calendar);
  }
  return calendar;
}

class RuleReader {
 public:
  RuleReader(std::string_view text, const WorkCalendar& calendar)
      : form_{text, "rule"}, calendar_{calendar} {}

  [[nodiscard]] Rule read() {
    const auto found = form_.members(form_.root(), {"filter", "when", "clock"}, "rule");
    Rule rule{.calendar = calendar_};
    if (const Json* filter = found[0]) {
      rule.filter = form_.string(*filter, "rule");
      if (rule.filter.empty()) {
        form_.fail(*filter, "rule", "the filter is empty", "leave it out to match any partition");
      }
    }
    const bool on_business_date = names_business_date(found[2], false, "rule");
    if (const Json* when = found[1]) rule.when = condition(*when, on_business_date, "rule");
    return rule;
  }

 private:
  [[nodiscard]] bool names_business_date(const Json* clock, bool inherited,
                                         std::string_view where) const {
    return clock == nullptr ? inherited
                            : form_.choice(*clock, {"execution", "business"}, where) == 1;
  }

  [[nodiscard]] Condition condition(const Json& object, bool on_business_date,
                                    std::string_view outer) {
    form_.expect(object, Json::Shape::Object, outer);
    const std::string where = object.key.empty() ? std::string{outer} : spot_within(outer, object);
    auto found = form_.members(object,
                               {"month", "weekday", "day", "dateType", "workday", "tag", "task",
                                "all", "any", "not", "clock"},
                               where);
    Condition result{.on_business_date =
                         names_business_date(found.back(), on_business_date, where)};
    found.pop_back();
    const auto is_given = [](const Json* member) { return member != nullptr; };
    const auto given = std::ranges::find_if(found, is_given);
    if (given == found.end()) {
      form_.fail(object, outer, "there is no condition here", R"(write one like {"day": [15]})");
    }
    if (std::ranges::count_if(found, is_given) > 1) {
      form_.fail(object, outer, "an object holds only one condition",
                 R"(join several as {"all": [{...}, {...}]}, or with "any")");
    }
    result.kind = static_cast<ConditionKind>(given - found.begin());
    result.number = conditions_++;
    fill(result, **given, where);
    return result;
  }

  void fill(Condition& result, const Json& value, const std::string& where) {
    if (ScheduleForm::listed(value).empty()) form_.fail(value, where, "the list is empty");
    switch (result.kind) {
      case ConditionKind::Month: result.numbers = form_.months(value, where); return;
      case ConditionKind::Weekday: result.numbers = form_.weekdays(value, where); return;
      case ConditionKind::Day:
      case ConditionKind::Workday: return fill_days(result, value, where);
      case ConditionKind::DateType:
        result.wants_workday = form_.choice(value, {"workday", "holiday"}, where) == 0;
        return;
      case ConditionKind::Tag: return fill_tags(result, value, where);
      case ConditionKind::Task:
        result.wants_manual = form_.choice(value, {"timed", "manual"}, where) == 1;
        return;
      case ConditionKind::Not:
        result.operands.push_back(condition(value, result.on_business_date, where));
        return;
      case ConditionKind::All:
      case ConditionKind::Any:
        form_.expect(value, Json::Shape::Array, where);
        for (const Json& item : value.items) {
          const auto spot =
              spot_within(where, value) + " item " + std::to_string(result.operands.size() + 1);
          result.operands.push_back(condition(item, result.on_business_date, spot));
        }
    }
  }

  void fill_days(Condition& result, const Json& value, std::string_view where) const {
    constexpr std::int64_t kLast = 0;
    result.numbers = ScheduleForm::numbers(value, where, [&](const Json& item, auto spot) {
      if (runtime::ascii_lower(item.text) == "last") return kLast;
      const auto day = runtime::parse_integer(item.text);
      if (day && *day >= 1 && *day <= 31) return *day;
      form_.fail(item, spot, runtime::in_quotes(item.text) + " is no day",
                 "write a number from 1 to 31, or \"last\"");
    });
    result.includes_last = std::erase(result.numbers, kLast) != 0;
  }

  void fill_tags(Condition& result, const Json& value, std::string_view where) const {
    for (const Json& item : ScheduleForm::listed(value)) {
      const std::string& tag = form_.string(item, where);
      if (!calendar_.tags.contains(tag)) fail_on_tag(item, where);
      result.tags.push_back(tag);
    }
    std::ranges::sort(result.tags);
    result.tags.erase(std::unique(result.tags.begin(), result.tags.end()), result.tags.end());
  }

  [[noreturn]] void fail_on_tag(const Json& item, std::string_view where) const {
    std::vector<std::string> known;
    for (const auto& [tag, dates] : calendar_.tags) known.push_back(tag);
    form_.fail(item, where, "the calendar has no tag " + runtime::in_quotes(item.text),
               known.empty() ? R"(give a calendar with {"tags": {"NAME": [dates]}})"
                             : suggestion(item.text, known, "its tags"));
  }

  ScheduleForm form_;
  const WorkCalendar& calendar_;
  std::size_t conditions_ = 0;
};

}  // namespace

Rule parse_rule(std::string_view rule, std::string_view calendar) {
  const WorkCalendar days = calendar.empty() ? WorkCalendar{} : parse_work_calendar(calendar);
  return RuleReader{rule, days}.read();
}

}  // namespace partita::grammar
