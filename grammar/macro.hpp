// Date macros: a format, and the operations that move a clock before it is printed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "grammar/source_text.hpp"

namespace partita::grammar {

enum class ClockName : std::uint8_t { BusinessDate, ExecutionTime };

struct MacroOperation {
  char symbol = '+';  // + - ~ %
  std::int32_t amount = 0;
  char unit = 'd';
  Span span{};
};

struct Macro {
  ClockName clock = ClockName::BusinessDate;
  // The format for runtime::TimePattern. It is cut where two tokens would run together: `MMMM`.
  std::vector<std::string> patterns{};
  bool starts_at_last_day = false;  // the format has `ld`
  std::vector<MacroOperation> operations{};
  Span span{};  // with its brackets

  // Whether the format prints one of these pattern letters.
  [[nodiscard]] bool prints(std::string_view letters) const;
};

// Parses what stands between a macro's brackets. Warnings go to `source`.
[[nodiscard]] Macro parse_macro_body(SourceText& source, Span body);

}  // namespace partita::grammar
