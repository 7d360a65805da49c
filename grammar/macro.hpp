// Date macros: a format, and the operations that move a clock before it is printed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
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
  std::string letters{};            // one for each token of the format: `yMd`
  bool starts_at_last_day = false;  // the format has `ld`
  std::vector<MacroOperation> operations{};
  Span span{};  // with its brackets

  // Whether the format prints one of these pattern letters.
  [[nodiscard]] bool prints(std::string_view any) const {
    return letters.find_first_of(any) != std::string::npos;
  }
};

// Parses what stands between a macro's brackets. Warnings go to `source`.
[[nodiscard]] Macro parse_macro_body(SourceText& source, Span body);

// Warns if the two macros print parts of one date, but only one of them moves it.
void warn_of_drift(SourceText& source, const Macro& first, const Macro& second);

// Which of a format's tokens, each given by its letter, is a minute where a month is meant.
[[nodiscard]] std::optional<std::size_t> misplaced_minute(std::string_view letters);

}  // namespace partita::grammar
