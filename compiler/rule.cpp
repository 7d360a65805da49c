#include "compiler/rule.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "compiler/clocks.hpp"
#include "compiler/passes.hpp"
#include "vm/scalar_machine.hpp"

namespace partita::compiler {
namespace {

using grammar::Condition;
using grammar::ConditionKind;

constexpr std::int64_t kLongestMonth = 31;

// The date of one clock, and what the calendar says of it. Each question is lowered once, so a
// rule's size does not multiply its calendar's.
class RuleDate {
 public:
  struct Workday {
    Node number;  // as in a Finding
    Node is_last;
  };

  RuleDate(Clocks& clocks, grammar::ClockName clock, const grammar::WorkCalendar& calendar)
      : graph_{clocks.graph()},
        calendar_{calendar},
        days_{clocks.read(clock).time.days},
        parts_{split_date(graph_, days_)},
        month_end_{make_date(graph_, month_number(graph_, parts_), graph_.i32(kLongestMonth))} {}

  [[nodiscard]] Node days() const { return days_; }
  [[nodiscard]] const DateParts& parts() const { return parts_; }
  [[nodiscard]] Node ends_month() const { return graph_.equal(days_, month_end_); }

  Node has_tag(const std::string& tag) {
    require_coverage();
    if (!tags_.contains(tag)) tags_[tag] = graph_.among(days_, calendar_.tags.at(tag));
    return tags_[tag];
  }

  const Workday& workday() {
    require_coverage();
    if (!workday_) workday_ = count_workdays();
    return *workday_;
  }

 private:
  // Bytecode has no loops, so each day of the month gets its own test.
  Workday count_workdays() {
    const auto set_of = [&](const grammar::NumberSet& numbers) {
      return [this, set = graph_[graph_.among(days_, numbers)].imm](Node value) {
        return graph_.emit(Op::InNumbers, RegisterType::Bool, {value}, set);
      };
    };
    const auto is_weekend = set_of(calendar_.weekend);
    const auto is_holiday = set_of(calendar_.holidays);
    const auto is_made_up = set_of(calendar_.workdays);
    const auto is_worked = [&](Node day) {
      const Node is_off = graph_.any(is_weekend(weekday(graph_, day)), is_holiday(day));
      return graph_.any(is_made_up(day), graph_.negate(is_off));
    };
    const Node day_zero = graph_.subtract(days_, parts_.day);
    Node so_far = graph_.i32(0);
    Node in_month = so_far;
    for (std::int64_t offset = 1; offset <= kLongestMonth; ++offset) {
      const Node day = graph_.plus(day_zero, offset);
      const Node counts = graph_.all(is_worked(day), graph_.negate(graph_.less(month_end_, day)));
      in_month = graph_.select(counts, graph_.plus(in_month, 1), in_month);
      so_far = graph_.select(graph_.less(days_, day), so_far, in_month);
    }
    const Node today = is_worked(days_);
    return {graph_.select(today, so_far, graph_.i32(0)),
            graph_.all(today, graph_.equal(so_far, in_month))};
  }

  void require_coverage() {
    if (calendar_.years.empty() || std::exchange(has_checked_year_, true)) return;
    graph_.require(graph_.among(parts_.year, calendar_.years), graph_.boolean(true), parts_.year,
                   {.code = ErrorCode::Rule,
                    .before = "the calendar does not cover the year ",
                    .hint = "add that year's holidays, or list it under \"years\""});
  }

  Graph& graph_;
  const grammar::WorkCalendar& calendar_;
  Node days_;
  DateParts parts_;
  Node month_end_;
  std::map<std::string, Node> tags_;
  std::optional<Workday> workday_;
  bool has_checked_year_ = false;
};

class RuleLowering {
 public:
  explicit RuleLowering(const grammar::WorkCalendar& calendar)
      : calendar_{calendar}, is_manual_{load(graph_, {"manual", {Kind::Boolean}})} {}

  vm::Bytecode finish(const Condition& when, std::vector<vm::Register>& results) {
    graph_.program().match = lower(when);
    for (const auto& finding : findings_) {
      for (const Node node : finding) graph_.probe(node);
    }
    optimize(graph_);
    schedule(graph_, false);
    results = graph_.probes();
    return std::move(graph_.program());
  }

 private:
  Node lower(const Condition& condition) {
    auto& date = dates_[condition.on_business_date ? 1 : 0];
    if (!date) {
      using grammar::ClockName;
      date.emplace(clocks_,
                   condition.on_business_date ? ClockName::BusinessDate : ClockName::ExecutionTime,
                   calendar_);
    }
    const Node holds = test(condition, *date);
    const bool counts_workdays =
        condition.kind == ConditionKind::DateType || condition.kind == ConditionKind::Workday;
    findings_.resize(std::max(findings_.size(), condition.number + 1));
    findings_[condition.number] = {holds, date->days(),
                                   counts_workdays ? date->workday().number : graph_.i32(0)};
    return holds;
  }

  Node test(const Condition& condition, RuleDate& date) {
    const auto is_listed = [&](Node number) { return graph_.among(number, condition.numbers); };
    const auto or_last = [&](Node listed, Node is_last) {
      return condition.includes_last ? graph_.any(listed, is_last) : listed;
    };
    switch (condition.kind) {
      case ConditionKind::Month: return is_listed(date.parts().month);
      case ConditionKind::Weekday: return is_listed(weekday(graph_, date.days()));
      case ConditionKind::Day: return or_last(is_listed(date.parts().day), date.ends_month());
      case ConditionKind::Workday:
        return or_last(is_listed(date.workday().number), date.workday().is_last);
      case ConditionKind::DateType: {
        const Node is_holiday = graph_.equals(date.workday().number, 0);
        return condition.wants_workday ? graph_.negate(is_holiday) : is_holiday;
      }
      case ConditionKind::Task:
        return condition.wants_manual ? is_manual_ : graph_.negate(is_manual_);
      case ConditionKind::Not: return graph_.negate(lower(condition.operands.front()));
      default: return join(condition, date);
    }
  }

  // `all`, `any`, or a list of tags.
  Node join(const Condition& condition, RuleDate& date) {
    const bool needs_all = condition.kind == ConditionKind::All;
    Node result = graph_.boolean(needs_all);
    for (const auto& tag : condition.tags) result = graph_.any(result, date.has_tag(tag));
    for (const Condition& operand : condition.operands) {
      const Node holds = lower(operand);
      result = needs_all ? graph_.all(result, holds) : graph_.any(result, holds);
    }
    return result;
  }

  const grammar::WorkCalendar& calendar_;
  Graph graph_;
  Clocks clocks_{graph_};
  Node is_manual_;
  std::array<std::optional<RuleDate>, 2> dates_;
  std::vector<std::array<Node, 3>> findings_;
};

}  // namespace

RuleProgram::RuleProgram(const grammar::Condition& when, const grammar::WorkCalendar& calendar)
    : executable_{RuleLowering{calendar}.finish(when, results_)} {}

std::vector<Finding> RuleProgram::run(const Bindings& bindings, bool is_manual) const {
  vm::ScalarMachine machine{executable_, bindings};
  if (!machine.run_row(std::array{Cell{is_manual}})) throw Error{ErrorCode::Rule, machine.error()};
  const auto result = [&](std::size_t index) {
    return static_cast<std::int32_t>(machine[results_[index]].number);
  };
  std::vector<Finding> findings;
  for (std::size_t i = 0; i < results_.size(); i += 3) {
    findings.push_back({result(i) != 0, result(i + 1), result(i + 2)});
  }
  return findings;
}

}  // namespace partita::compiler
