#include "python/native/task_ids.hpp"

#include "api/batch_impl.hpp"
#include "runtime/column.hpp"
#include "runtime/schema_lookup.hpp"
#include "runtime/text.hpp"

namespace partita::python {
namespace {

std::size_t checked_task(const TaskRule& rule, const Record& record) {
  std::size_t task = 0;
  try {
    task = rule.partitioner->task(record, rule.tasks);
  } catch (const std::exception& failure) {
    throw Error{ErrorCode::Usage, std::string{"the partitioner failed: "} + failure.what()};
  }
  if (task < rule.tasks) return task;
  throw Error{ErrorCode::Usage, "the partitioner chose task " + std::to_string(task) +
                                    ", but there are only " + std::to_string(rule.tasks)};
}

}  // namespace

TaskRule::TaskRule(const Extensions& extensions, const std::string& name, const Schema& schema,
                   const std::vector<std::string>& key_names, std::size_t task_count)
    : tasks{task_count} {
  const auto found = extensions.partitioners.find(name);
  if (found == extensions.partitioners.end()) {
    throw Error{ErrorCode::Usage, "there is no partitioner " + runtime::in_quotes(name)};
  }
  partitioner = found->second;
  for (const auto& key_name : key_names) {
    const auto column = runtime::find_column(schema, key_name);
    if (!column || column->type.is_nested()) {
      throw Error{ErrorCode::Schema,
                  "the key " + runtime::in_quotes(key_name) + " is no scalar column"};
    }
    key.push_back({key_name, column->type});
  }
}

void append_task_ids(const TaskRule& rule, const Batch& batch, const Routed& routed,
                     std::vector<std::int32_t>& ids) {
  std::vector<runtime::InputColumn> columns(rule.key.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    runtime::bind_input(batch.impl().columns, rule.key[i], columns[i]);
  }
  std::vector<Cell> cells(columns.size());
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    const Route route = routed.route(row);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto& input = columns[i];
      cells[i] =
          input.is_valid(row) ? input.column->cell(input.shift + row, rule.key[i].type) : Cell{};
    }
    const std::size_t task = route.has_partition() ? checked_task(rule, {route.path, cells}) : 0;
    ids.push_back(static_cast<std::int32_t>(task));
  }
}

}  // namespace partita::python
