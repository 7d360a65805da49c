// The syntax tree of a filter.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "grammar/macro.hpp"
#include "grammar/source_text.hpp"

namespace partita::grammar {

enum class Comparison : std::uint8_t {
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  In,
  NotIn,
  Between,
  IsNull,
  IsNotNull,
};

// As a filter spells it: `<=`, `not in`.
[[nodiscard]] std::string_view spelling(Comparison comparison);

// Text and macros run together.
struct FilterValue {
  std::vector<std::variant<std::string, Macro>> pieces{};  // never empty; no two texts in a row
  bool is_quoted = false;
  Span span{};

  // The text, or null if there is a macro.
  [[nodiscard]] const std::string* literal() const {
    return pieces.size() == 1 ? std::get_if<std::string>(&pieces.front()) : nullptr;
  }
};

struct Term {
  std::string column{};
  Span column_span{};
  Comparison comparison = Comparison::Equal;
  std::vector<FilterValue> values{};
  Span span{};
};

struct Filter {
  SourceText source{};  // with the warnings
  std::vector<Term> terms{};

  // The columns and partition fields that it names, each once, in order.
  [[nodiscard]] std::vector<std::string> columns() const;
};

// Text with macros, outside any filter.
struct Template {
  SourceText source{};
  FilterValue value{};
};

// Both throw Error (Filter).
[[nodiscard]] Filter parse_filter(std::string_view text);
[[nodiscard]] Template parse_template(std::string_view text);

// A column's name and a value, spelt so that a filter reads them back as they are.
[[nodiscard]] std::string quote_column(std::string_view name);
[[nodiscard]] std::string quote_value(std::string_view text);

}  // namespace partita::grammar
