#include "python/native/schemas.hpp"

#include <algorithm>

namespace partita::python {
namespace {

void adopt_type(const Type& other, Type& type) {
  if (type.kind != other.kind || !type.is_nested()) {
    type = other;
  } else if (type.kind == Kind::Record) {
    type.children = with_types_of({type.children}, {other.children}).fields;
  } else {
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      adopt_type(other.children.at(i).type, type.children[i].type);
    }
  }
}

}  // namespace

Schema with_types_of(Schema schema, const Schema& other) {
  for (Field& field : schema.fields) {
    const auto found = std::ranges::find(other.fields, field.name, &Field::name);
    if (found != other.fields.end()) adopt_type(found->type, field.type);
  }
  return schema;
}

}  // namespace partita::python
