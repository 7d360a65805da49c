#include <utility>

#include "compiler/passes.hpp"
#include "compiler/projection/field_group.hpp"
#include "compiler/unit.hpp"

namespace partita::compiler {
namespace {

vm::Bytecode probe_bytecode(grammar::Strategy fields, const Type& source) {
  const Schema schema{{{fields.fields.front().source, source}}};
  Graph graph = lower({.strategy = std::move(fields), .columns = Columns{schema}});
  optimize(graph);
  schedule(graph, true);
  return std::move(graph.program());
}

void append_to_key(const Point& value, std::string& key) {
  runtime::append_integer(static_cast<std::int64_t>(value.number), key);
  key += ':';
  key += value.text;
  key += '/';
}

}  // namespace

FieldProbe::FieldProbe(grammar::Strategy fields, const Type& source)
    : executable_{probe_bytecode(std::move(fields), source)}, machine_{executable_, {}} {}

std::string FieldProbe::key_of(const Cell& value, std::size_t count) {
  std::string key;
  if (!machine_.run_row({&value, 1})) return key;
  machine_.render();
  for (const vm::OutputField& output : std::span{executable_.bytecode().fields}.first(count)) {
    append_to_key(Point::of(machine_[output.value], vm::register_type(output.field.type.kind)),
                  key);
  }
  return key;
}

std::string FieldProbe::key_of(Segments segments) {
  std::string key;
  for (const Segment* segment : segments) append_to_key(*segment->value, key);
  return key;
}

}  // namespace partita::compiler
