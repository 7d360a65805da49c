#include "compiler/unit.hpp"

#include <utility>

#include "compiler/clocks.hpp"
#include "compiler/fields.hpp"
#include "compiler/terms.hpp"
#include "runtime/schema_lookup.hpp"

namespace partita::compiler {
namespace {

constexpr std::size_t kWideSchema = 64;

}  // namespace

Columns::Columns(const Schema& schema) : schema_{&schema} {
  if (schema.fields.size() < kWideSchema) return;
  for (const Field& field : schema.fields) wide_index_.emplace(field.name, &field);
}

std::optional<Field> Columns::find(const std::string& name) const {
  if (const auto found = wide_index_.find(name); found != wide_index_.end()) return *found->second;
  auto found = runtime::find_column(*schema_, name);
  if (!found) return std::nullopt;
  return Field{name, std::move(found->type)};
}

std::vector<std::string> Columns::names() const { return runtime::column_names(*schema_); }

Graph lower(const Unit& unit) {
  Graph graph;
  vm::Bytecode& program = graph.program();
  program.zone = unit.strategy.zone.name();
  program.paths = unit.strategy.paths;
  for (const grammar::StrategyField& field : unit.strategy.fields) {
    const auto source = checked_source(unit, field);
    if (source) graph.input_index(*source);
  }

  // Terms on columns come before the strategy, which need not accept a record that they reject.
  Clocks clocks{graph, unit};
  std::vector<std::pair<const grammar::Term*, Subject>> field_terms;
  for (const grammar::Term& term : unit.filter.terms) {
    Subject subject = subject_of(unit, term);
    if (subject.field) {
      field_terms.emplace_back(&term, std::move(subject));
    } else {
      program.match =
          graph.all(program.match, lower_term(clocks, unit.filter.source, term, subject));
    }
  }
  lower_fields(graph, unit, program.match);
  for (const auto& [term, subject] : field_terms) {
    program.match =
        graph.all(program.match, lower_term(clocks, unit.filter.source, *term, subject));
  }
  return graph;
}

}  // namespace partita::compiler
