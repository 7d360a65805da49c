// Asks a plugin's partitioner which task gets each record, so that Spark can shuffle by the answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "partita/batch.hpp"
#include "partita/evaluator.hpp"
#include "partita/plugin.hpp"

namespace partita::python {

struct TaskRule {
  // Throws Error if there is no such partitioner or key column.
  TaskRule(const Extensions& extensions, const std::string& name, const Schema& schema,
           const std::vector<std::string>& key_names, std::size_t task_count);

  std::shared_ptr<const Partitioner> partitioner;
  std::vector<Field> key;
  std::size_t tasks;
};

// A record that is bad goes to task 0, whose writer reports it.
void append_task_ids(const TaskRule& rule, const Batch& batch, const Routed& routed,
                     std::vector<std::int32_t>& ids);

}  // namespace partita::python
