#include "compiler/setup_values.hpp"

#include <utility>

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

}  // namespace partita::compiler
