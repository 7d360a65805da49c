#include "partita/resolve.hpp"

#include <set>
#include <utility>

#include "compiler/clocks.hpp"
#include "compiler/setup_values.hpp"
#include "grammar/filter.hpp"
#include "runtime/path_text.hpp"
#include "runtime/text.hpp"

namespace partita {
namespace {

std::string spelt_term(grammar::Comparison comparison, const ResolvedTerm& term) {
  const bool is_list =
      comparison == grammar::Comparison::In || comparison == grammar::Comparison::NotIn;
  std::string values;
  for (const std::string& value : term.values) {
    if (!values.empty()) values += is_list ? ", " : " and ";
    values += grammar::quote_value(value);
  }
  const std::string column = grammar::quote_column(term.column);
  if (comparison < grammar::Comparison::In) return column + term.comparison + values;
  const std::string start = column + " " + term.comparison;
  if (is_list) return start + " (" + values + ")";
  return values.empty() ? start : start + " " + values;
}

}  // namespace

std::string ResolvedFilter::path() const {
  std::string path;
  std::set<std::string_view> columns;
  for (const ResolvedTerm& term : terms) {
    const std::string name = runtime::in_quotes(term.column);
    if (term.comparison != "=" || term.values.size() != 1) {
      throw Error{ErrorCode::Filter,
                  "the filter is no single partition: it has `" + term.comparison + "` on " + name,
                  "only a filter of = terms has a path"};
    }
    if (!columns.insert(term.column).second) {
      throw Error{ErrorCode::Filter,
                  "the filter is no single partition: it names " + name + " twice"};
    }
    runtime::append_segment(term.column, term.values.front(), runtime::PathStyle::Hive, path);
  }
  return path;
}

ResolvedFilter resolve(std::string_view filter, const Bindings& bindings) {
  const grammar::Filter parsed = grammar::parse_filter(filter);
  const compiler::SetupValues texts = compiler::expand_values(parsed, bindings);
  ResolvedFilter resolved{.warnings = parsed.source.warnings()};
  std::size_t probe = 0;
  for (const grammar::Term& term : parsed.terms) {
    ResolvedTerm& next = resolved.terms.emplace_back(
        ResolvedTerm{term.column, std::string{grammar::spelling(term.comparison)}});
    while (next.values.size() < term.values.size()) next.values.emplace_back(texts[probe++].text);
    resolved.text += (resolved.text.empty() ? "" : " and ") + spelt_term(term.comparison, next);
  }
  return resolved;
}

Expansion expand(std::string_view text, const Bindings& bindings) {
  const grammar::Template parsed = grammar::parse_template(text);
  compiler::Graph graph;
  const std::size_t probe =
      graph.probe(compiler::Clocks{graph}.expand(parsed.source, parsed.value).value);
  const compiler::SetupValues texts{std::move(graph), bindings};
  return {std::string{texts[probe].text}, parsed.source.warnings()};
}

}  // namespace partita
