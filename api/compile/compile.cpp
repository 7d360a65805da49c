#include "partita/compile.hpp"

#include <utility>

#include "api/compile/unit_of.hpp"
#include "api/program_impl.hpp"
#include "compiler/passes.hpp"
#include "grammar/schema.hpp"

namespace partita {

compiler::Unit unit_of(const Source& source, const Functions& functions) {
  if (source.strategy.empty() && source.filter.empty()) {
    throw Error{ErrorCode::Strategy, "there is nothing to compile",
                "give a strategy, a filter or both"};
  }
  return {source.strategy.empty() ? grammar::Strategy{} : grammar::parse_strategy(source.strategy),
          source.filter.empty() ? grammar::Filter{} : grammar::parse_filter(source.filter),
          compiler::Columns{source.schema},
          source.business_date_column,
          source.execution_time_column,
          functions};
}

std::vector<Diagnostic> warnings_of(const compiler::Unit& unit) {
  std::vector<Diagnostic> warnings = unit.strategy.warnings;
  const std::vector<Diagnostic>& more = unit.filter.source.warnings();
  warnings.insert(warnings.end(), more.begin(), more.end());
  return warnings;
}

Program compile(const Source& source, const CompileOptions& options) {
  const compiler::Unit unit = unit_of(source, options.functions);
  compiler::Graph graph = compiler::lower(unit);
  options.optimize ? compiler::optimize(graph) : compiler::leave_unoptimized(graph);
  compiler::schedule(graph, options.optimize);
  return make_program(source, std::move(graph.program()), options.functions, warnings_of(unit));
}

Schema parse_schema(std::string_view json) { return grammar::parse_schema(json); }

}  // namespace partita
