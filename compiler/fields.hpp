// Checks a strategy's fields against the schema, and lowers them.
#pragma once

#include <optional>

#include "compiler/graph.hpp"
#include "compiler/unit.hpp"

namespace partita::compiler {

// The column that the field reads; nothing for `provided`. Throws Error (Strategy) if the schema
// lacks it, or has it with a type that the field does not take.
std::optional<Field> checked_source(const Unit& unit, const grammar::StrategyField& field);

// The type of the field's value.
[[nodiscard]] Type field_type(const Unit& unit, const grammar::StrategyField& field);

// The pattern that spells an Iceberg time transform in a path; empty for any other kind.
[[nodiscard]] std::string_view transform_pattern(grammar::FieldKind kind);

// Adds the fields and their keys to the graph. A record fails only where `is_kept` is true.
void lower_fields(Graph& graph, const Unit& unit, Node is_kept);

}  // namespace partita::compiler
