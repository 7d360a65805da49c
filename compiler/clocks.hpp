// The business date and the execution time in the IR, and the text that macros make of them.
#pragma once

#include <array>
#include <optional>

#include "compiler/time.hpp"
#include "compiler/unit.hpp"
#include "grammar/filter.hpp"

namespace partita::compiler {

// A node, and whether it has a value: a clock that is bound to a column may be null.
struct Nullable {
  Node value = 0;
  Node present = 0;
};

class Clocks {
 public:
  struct Reading {
    Time time;  // in the run's zone
    Node present = 0;
  };

  // Both clocks are parameters, so all that follows from them runs in the setup stage.
  explicit Clocks(Graph& graph) : graph_{graph} {}
  // With the columns that the unit binds. Throws Error (Schema) if one cannot be a clock.
  Clocks(Graph& graph, const Unit& unit);

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] const Reading& read(grammar::ClockName clock);
  // The value's text, with its macros expanded.
  [[nodiscard]] Nullable expand(const grammar::SourceText& source,
                                const grammar::FilterValue& value);
  // Whether the value's text differs from record to record.
  [[nodiscard]] bool varies(const grammar::FilterValue& value) const;

 private:
  Reading read_parameter(vm::Parameter parameter);
  Reading read_column(const TimeColumn& source);
  Reading day_before(const Reading& execution);

  Graph& graph_;
  // By ClockName.
  std::array<std::optional<TimeColumn>, 2> columns_;
  std::array<std::optional<Reading>, 2> readings_;
};

}  // namespace partita::compiler
