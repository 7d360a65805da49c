#include "partita/schema.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "runtime/schema_lookup.hpp"

namespace partita {

std::string Type::name() const {
  constexpr std::array<std::string_view, 15> kNames{
      "boolean", "int",  "long",      "float",       "double", "decimal", "string", "bytes",
      "uuid",    "date", "timestamp", "timestamptz", "record", "list",    "map"};
  std::string text{kNames.at(static_cast<std::size_t>(kind))};
  if (kind == Kind::Decimal) {
    return text + '(' + std::to_string(precision) + ',' + std::to_string(scale) + ')';
  }
  if (!is_nested()) return text;
  text += '<';
  for (const Field& child : children) {
    if (&child != children.data()) text += ", ";
    if (kind == Kind::Record) text += child.name + ": ";
    text += child.type.name();
  }
  return text + '>';
}

bool Type::operator==(const Type& other) const {
  return kind == other.kind && precision == other.precision && scale == other.scale &&
         std::ranges::equal(children, other.children, [&](const Field& a, const Field& b) {
           return (kind != Kind::Record || a.name == b.name) && a.type == b.type;
         });
}

namespace runtime {
namespace {

std::optional<FoundColumn> find_among(const std::vector<Field>& fields, std::string_view name) {
  for (const Field& field : fields) {
    if (field.name == name) return FoundColumn{{field.name}, field.type};
  }
  for (const Field& field : fields) {
    const auto rest = name_within(name, field.name);
    if (!rest || field.type.kind != Kind::Record) continue;
    if (auto found = find_among(field.type.children, *rest)) {
      found->path.insert(found->path.begin(), field.name);
      return found;
    }
  }
  return std::nullopt;
}

void collect_names(const std::vector<Field>& fields, const std::string& prefix,
                   std::vector<std::string>& names) {
  for (const Field& field : fields) {
    names.push_back(prefix + field.name);
    if (field.type.kind == Kind::Record) {
      collect_names(field.type.children, prefix + field.name + '.', names);
    }
  }
}

}  // namespace

std::optional<std::string_view> name_within(std::string_view name, std::string_view record) {
  if (name.size() <= record.size() || name[record.size()] != '.' || !name.starts_with(record)) {
    return std::nullopt;
  }
  return name.substr(record.size() + 1);
}

std::optional<FoundColumn> find_column(const Schema& schema, std::string_view name) {
  return find_among(schema.fields, name);
}

std::vector<std::string> column_names(const Schema& schema) {
  std::vector<std::string> names;
  collect_names(schema.fields, "", names);
  return names;
}

}  // namespace runtime
}  // namespace partita
