// The conditions of a trigger rule, as bytecode.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "grammar/rule.hpp"
#include "partita/bindings.hpp"
#include "vm/executable.hpp"

namespace partita::compiler {

// What one condition found on one run.
struct Finding {
  bool holds = false;
  std::int32_t date = 0;  // the one that it looks at, in days since 1970
  // Which of its month's workdays that is, from 1, or 0 for a holiday. Only for the conditions
  // that ask about workdays.
  std::int32_t workday = 0;
};

// Immutable, and safe to share between threads.
class RuleProgram {
 public:
  RuleProgram(const grammar::Condition& when, const grammar::WorkCalendar& calendar);

  // By Condition::number. Throws Error for bad bindings and a date that the calendar does not
  // cover.
  [[nodiscard]] std::vector<Finding> run(const Bindings& bindings, bool is_manual) const;

 private:
  std::vector<vm::Register> results_;  // three for each condition, in the order of a Finding
  vm::Executable executable_;
};

}  // namespace partita::compiler
