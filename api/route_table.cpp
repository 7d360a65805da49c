#include "api/route_table.hpp"

#include "runtime/path_text.hpp"
#include "runtime/value_text.hpp"

namespace partita {

std::uint32_t RouteTable::add(const vm::ScalarMachine& machine) {
  const vm::Bytecode& bytecode = machine.executable().bytecode();
  const auto text_of = [&](const vm::OutputField& output) {
    return machine[output.present].number != 0 ? std::optional{machine[output.text].text}
                                               : std::nullopt;
  };
  scratch_.clear();
  for (const vm::OutputField& output : bytecode.fields) {
    runtime::append_segment(output.field.name, text_of(output), bytecode.paths, scratch_);
  }
  const PartitionId partition = paths_.intern(scratch_);
  for (const vm::OutputField& output : bytecode.fields) {
    const auto text = text_of(output);
    scratch_ += !text ? 'n' : (text->empty() ? 'e' : 'v');
  }
  const std::uint32_t route = identities_.intern(scratch_);
  if (route < routes_.size()) return route;

  Storage& kept = storage_.emplace_back();
  kept.values.reserve(bytecode.fields.size());
  kept.texts.reserve(bytecode.fields.size());
  for (const vm::OutputField& output : bytecode.fields) {
    const auto text = text_of(output);
    kept.values.push_back(
        text ? runtime::value_of(vm::to_cell(machine[output.value], output.field.type.kind))
             : Value{});
    kept.texts.emplace_back(text.value_or(""));
  }
  routes_.push_back({partition, paths_.text(partition), kept.values, kept.texts});
  return route;
}

}  // namespace partita
