#include "api/compile/rule_reasons.hpp"

#include <algorithm>

#include "runtime/calendar.hpp"
#include "runtime/text.hpp"
#include "runtime/value_text.hpp"

namespace partita {
namespace {

using grammar::Condition;
using grammar::ConditionKind;

// `a, b or c`, with `last_joint` for the `or`.
std::string in_prose(const std::vector<std::string>& words, std::string_view last_joint) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 == words.size() ? last_joint : ", ";
    text += words[i];
  }
  return text;
}

// One value of a condition that lists numbers.
std::string listed_value_name(ConditionKind kind, std::int64_t number) {
  const auto index = static_cast<std::size_t>(number);
  switch (kind) {
    case ConditionKind::Month: return std::string{grammar::kMonthNames.at(index - 1)};
    case ConditionKind::Weekday: return "a " + std::string{grammar::kWeekdayNames.at(index)};
    case ConditionKind::Day: return "day " + std::to_string(number);
    default: return "workday " + std::to_string(number);
  }
}

std::string date_type_name(bool is_workday) { return is_workday ? "a workday" : "a holiday"; }
std::string task_name(bool is_manual) { return is_manual ? "manual" : "timed"; }

std::string wanted_by(const Condition& condition) {
  if (condition.kind == ConditionKind::DateType) return date_type_name(condition.wants_workday);
  if (condition.kind == ConditionKind::Task)
    return "a " + task_name(condition.wants_manual) + " run";
  std::vector<std::string> words;
  for (const auto& tag : condition.tags) words.push_back("the tag " + runtime::in_quotes(tag));
  for (const auto number : condition.numbers) {
    words.push_back(listed_value_name(condition.kind, number));
  }
  if (condition.includes_last) {
    words.emplace_back(condition.kind == ConditionKind::Day ? "the last day" : "the last workday");
  }
  return in_prose(words, " or ");
}

class ReasonFinder {
 public:
  ReasonFinder(const grammar::Rule& rule, const std::vector<compiler::Finding>& findings)
      : rule_{rule}, findings_{findings} {}

  // Adds the reasons why the condition is not as `wanted`.
  void blame(const Condition& condition, bool wanted, std::vector<std::string>& reasons) const {
    if (findings_[condition.number].holds == wanted) return;
    for (const Condition& operand : condition.operands) {
      blame(operand, wanted != (condition.kind == ConditionKind::Not), reasons);
    }
    if (!condition.operands.empty()) return;
    reasons.push_back(observed(condition) + "; the rule " + (wanted ? "wants " : "excludes ") +
                      wanted_by(condition));
  }

 private:
  [[nodiscard]] std::string observed(const Condition& condition) const {
    if (condition.kind == ConditionKind::Task) {
      return "the run is " + task_name(findings_[condition.number].holds == condition.wants_manual);
    }
    std::string text = condition.on_business_date ? "the business date " : "the execution date ";
    runtime::append_date(findings_[condition.number].date, text);
    return text + " " + said_of_date(condition);
  }

  [[nodiscard]] std::string said_of_date(const Condition& condition) const {
    const std::int32_t date = findings_[condition.number].date;
    const std::int32_t workday = findings_[condition.number].workday;
    const auto name = [&](std::int64_t number) {
      return listed_value_name(condition.kind, number);
    };
    switch (condition.kind) {
      case ConditionKind::Month: return "is in " + name(runtime::civil_from_days(date).month);
      case ConditionKind::Weekday: return "is " + name(runtime::weekday(date));
      case ConditionKind::Day:
        return "is " + name(runtime::civil_from_days(date).day) + " of its month";
      case ConditionKind::Workday:
        return "is " + (workday > 0 ? name(workday) + " of its month" : date_type_name(false));
      case ConditionKind::Tag: return said_of_tags(date);
      default: return "is " + date_type_name(workday > 0);
    }
  }

  [[nodiscard]] std::string said_of_tags(std::int64_t date) const {
    std::vector<std::string> tags;
    for (const auto& [tag, dates] : rule_.calendar.tags) {
      if (std::ranges::binary_search(dates, date)) tags.push_back(runtime::in_quotes(tag));
    }
    if (tags.empty()) return "has no tag";
    return (tags.size() == 1 ? "has the tag " : "has the tags ") + in_prose(tags, " and ");
  }

  const grammar::Rule& rule_;
  const std::vector<compiler::Finding>& findings_;
};

}  // namespace

std::vector<std::string> rule_reasons(const grammar::Rule& rule,
                                      const std::vector<compiler::Finding>& findings) {
  std::vector<std::string> reasons;
  ReasonFinder{rule, findings}.blame(rule.when.value(), true, reasons);
  return reasons;
}

}  // namespace partita
