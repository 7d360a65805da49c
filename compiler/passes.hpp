// From a graph as lowered to bytecode.
#pragma once

#include <vector>

#include "compiler/graph.hpp"

namespace partita::compiler {

// Folds constants, applies identities, and shares equal nodes.
void simplify(Graph& graph);

// Replaces the keys, which each field brought for itself, by the fewest and cheapest that still
// tell the partitions apart. Needs a simplified graph. True if it added nodes.
bool choose_keys(Graph& graph);

// Drops the nodes that no root and no check needs.
void remove_dead_code(Graph& graph);

// Orders the nodes by stage, which makes the graph's program bytecode. What is the same for all
// records is hoisted to the setup stage. With `defers`, what the match, the keys and the checks do
// not need waits for the render stage.
void schedule(Graph& graph, bool defers);

// All the passes but schedule().
void optimize(Graph& graph);

// The same results without any of them: each field is its own key, computed for every record.
void leave_unoptimized(Graph& graph);

}  // namespace partita::compiler
