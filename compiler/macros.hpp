// Lowers date macros to calendar arithmetic.
#pragma once

#include <vector>

#include "compiler/time.hpp"
#include "grammar/macro.hpp"

namespace partita::compiler {

struct LoweredMacro {
  std::vector<Time> steps;  // after `ld`, if the format has it, and after each operation
  Time result;
  Node text = 0;
};

// `start` lies in the years 1 to 9999. Where `applies` is true, a result outside them fails.
[[nodiscard]] LoweredMacro lower_macro(Graph& graph, const grammar::SourceText& source,
                                       const grammar::Macro& macro, const Time& start,
                                       Node applies);

}  // namespace partita::compiler
