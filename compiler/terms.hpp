// Checks a filter's terms against the schema and the strategy, and lowers them.
#pragma once

#include <cstddef>
#include <optional>

#include "compiler/clocks.hpp"
#include "compiler/unit.hpp"

namespace partita::compiler {

// What a term compares.
struct Subject {
  Field column;                        // or the partition field's name and type
  std::optional<std::size_t> field{};  // its index, if it is a partition field
  // Set for a number that counts time, and is so compared with dates and times.
  std::optional<grammar::TimeUnit> unit{};
  // If not empty, what is compared is the instant that this pattern reads from the column.
  std::string parse{};
  // An Iceberg time transform is also compared with the text that it has in a path.
  grammar::FieldKind kind = grammar::FieldKind::Identity;
};

// Throws Error (Filter) for an unknown name, or a type that the term cannot compare.
[[nodiscard]] Subject subject_of(const Unit& unit, const grammar::Term& term);

// The values of a subject that one of a term's values stands for: a date alone is a whole day.
// A float is given as its FloatOrder.
struct Bounds {
  Node first = 0;
  Node last = 0;
  Node present = 0;
};

// Throws Error (Filter) for text that is no value of the subject.
[[nodiscard]] Bounds lower_bounds(Clocks& clocks, const grammar::SourceText& source,
                                  const grammar::FilterValue& value, const Subject& subject);

// Whether the term is true. A partition field must be in the graph already.
[[nodiscard]] Node lower_term(Clocks& clocks, const grammar::SourceText& source,
                              const grammar::Term& term, const Subject& subject);

}  // namespace partita::compiler
