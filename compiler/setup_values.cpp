#include "compiler/setup_values.hpp"

#include <utility>

#include "compiler/clocks.hpp"
#include "compiler/passes.hpp"

namespace partita::compiler {
namespace {

vm::Bytecode finish(Graph& graph, std::vector<Node>& probes) {
  optimize(graph);
  schedule(graph, true);
  probes = graph.probes();
  return std::move(graph.program());
}

Bindings without_provided(Bindings bindings) {
  bindings.provided.clear();
  return bindings;
}

}  // namespace

SetupValues::SetupValues(Graph graph, Bindings bindings)
    : executable_{finish(graph, probes_)},
      machine_{executable_, without_provided(std::move(bindings))} {}

SetupValues expand_values(const grammar::Filter& filter, const Bindings& bindings) {
  Graph graph;
  Clocks clocks{graph};
  for (const grammar::Term& term : filter.terms) {
    for (const auto& value : term.values) graph.probe(clocks.expand(filter.source, value).value);
  }
  return {std::move(graph), bindings};
}

}  // namespace partita::compiler
