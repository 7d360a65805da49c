// The stretch of time that the calendar fields of a path can stand for.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/projection/field_group.hpp"
#include "runtime/calendar.hpp"
#include "runtime/time_pattern.hpp"

namespace partita::compiler {

// In milliseconds; `end` is not in it. By default, every valid time at any offset.
struct Period {
  std::int64_t begin = runtime::kFirstMilli - runtime::kMillisPerDay;
  std::int64_t end = runtime::kLastMilli + runtime::kMillisPerDay;
};

class TimeBounds {
 public:
  // The fields all read one source as a time, and those of the type kinds see it in `zone`.
  TimeBounds(const std::vector<grammar::StrategyField>& fields, runtime::Zone zone);

  // At least the instants that give these segments, none of which is null.
  [[nodiscard]] Period period_of(Segments segments) const;
  // How far apart the times that a macro moves to one result can lie; 0 without a macro.
  [[nodiscard]] std::int64_t slack() const { return slack_; }

 private:
  struct Reading {
    grammar::FieldKind kind;
    std::vector<runtime::TimePattern::Token> tokens{};
    // The least and the most by which a macro moves a time, in days.
    std::int64_t least_shift = 0;
    std::int64_t most_shift = 0;
  };

  static Reading macro_reading(const grammar::Macro& macro);
  [[nodiscard]] Period instants_showing(Period wall) const;

  std::vector<Reading> readings_;
  runtime::Zone zone_;
  std::int64_t slack_ = 0;
};

}  // namespace partita::compiler
