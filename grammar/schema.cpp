#include "grammar/schema.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "grammar/json_form.hpp"
#include "runtime/limits.hpp"
#include "runtime/text.hpp"
#include "runtime/value_text.hpp"

namespace partita::grammar {
namespace {

constexpr int kMaxPrecision = 38;
// A named Avro type can be used many times over, so a short text could spell a huge schema.
constexpr std::size_t kMaxAvroTypes = std::size_t{1} << 18U;

std::optional<Type> decimal_type(std::string_view arguments) {
  if (!arguments.starts_with('(') || !arguments.ends_with(')')) return {};
  arguments = arguments.substr(1, arguments.size() - 2);
  const std::size_t comma = arguments.find(',');
  const auto precision = runtime::parse_integer(arguments.substr(0, comma));
  const auto scale =
      runtime::parse_integer(comma == std::string_view::npos ? "0" : arguments.substr(comma + 1));
  if (!precision || !scale || *precision < 1 || *precision > kMaxPrecision || *scale < 0 ||
      *scale > *precision) {
    return {};
  }
  return Type{Kind::Decimal, static_cast<int>(*precision), static_cast<int>(*scale)};
}

Type short_type(const JsonForm& form, const Json& column) {
  if (!column.is_string()) {
    form.fail(column, "", "a column's type must be a name, such as \"long\"",
              R"(name nested columns with dots ("user.email"), or give an Avro schema)");
  }
  std::string name = runtime::ascii_lower(column.text);
  std::erase(name, ' ');
  if (name.starts_with("decimal")) {
    if (auto type = decimal_type(std::string_view{name}.substr(7))) return *type;
    form.fail(column, "", "a decimal has a precision from 1 to 38, and a scale no larger",
              "write decimal(9,2)");
  }
  std::vector<std::string> names;
  for (int kind = 0; kind < static_cast<int>(Kind::Record); ++kind) {
    Type type{static_cast<Kind>(kind)};
    names.push_back(type.kind == Kind::Decimal ? "decimal(p,s)" : type.name());
    if (names.back() == name) return type;
  }
  form.fail(column, "", "unknown type " + runtime::in_quotes(column.text),
            suggestion(name, names, "types"));
}

// Dots make nested records, unless a part is empty or is itself a column.
Schema short_schema(const JsonForm& form) {
  std::set<std::string_view> columns;
  for (const Json& column : form.root().items) columns.insert(column.key);
  std::map<std::string_view, std::size_t> records;  // by dotted name: the index in its parent
  Schema schema;
  for (const Json& column : form.root().items) {
    const std::string_view name = column.key;
    if (static_cast<std::size_t>(std::ranges::count(name, '.')) >= runtime::kMaxNesting) {
      form.fail(column, "", "the column is nested deeper than the limit of 128");
    }
    std::vector<Field>* fields = &schema.fields;
    std::size_t begin = 0;
    for (std::size_t dot = name.find('.');
         dot != std::string_view::npos && dot > begin && dot + 1 < name.size() &&
         !columns.contains(name.substr(0, dot));
         dot = name.find('.', begin)) {
      const auto [record, is_new] = records.emplace(name.substr(0, dot), fields->size());
      if (is_new) fields->push_back({std::string{name.substr(begin, dot - begin)}, {Kind::Record}});
      fields = &(*fields)[record->second].type.children;
      begin = dot + 1;
    }
    fields->push_back({std::string{name.substr(begin)}, short_type(form, column)});
  }
  return schema;
}

class AvroSchemaReader {
 public:
  explicit AvroSchemaReader(const JsonForm& form) : form_{form} {}

  Type read(const Json& json, const std::string& space, std::size_t depth) {
    if (depth > runtime::kMaxNesting)
      fail(json, "the type holds itself, or is nested deeper than the limit of 128");
    if (++types_ > kMaxAvroTypes) fail(json, "the schema has more than the limit of 262144 types");
    if (json.is_array()) return read_union(json, space, depth);
    if (!json.is_object()) return read_name(json, space, depth);
    const Json& type = form_.member(json, "type", where_);
    const std::string inner = define(json, type.text, space);
    if (type.text == "record" || type.text == "error") return read_record(json, inner, depth);
    if (type.text == "enum") return {Kind::String};
    if (type.text == "array") {
      return {.kind = Kind::List,
              .children = {{"item", read(form_.member(json, "items", where_), space, depth + 1)}}};
    }
    if (type.text == "map") {
      return {
          .kind = Kind::Map,
          .children = {{"key", {Kind::String}},
                       {"value", read(form_.member(json, "values", where_), space, depth + 1)}}};
    }
    return with_logical_type(
        json, type.text == "fixed" ? Type{Kind::Bytes} : read(type, space, depth + 1));
  }

 private:
  struct Definition {
    const Json* json;
    std::string space;
  };

  [[noreturn]] void fail(const Json& json, std::string message, std::string hint = {}) const {
    form_.fail(json, where_, std::move(message), std::move(hint));
  }

  // Remembers a named type, and gives the namespace of what it holds.
  std::string define(const Json& json, std::string_view type, const std::string& space) {
    const Json* name = json.find("name");
    if (name == nullptr ||
        (type != "record" && type != "error" && type != "enum" && type != "fixed")) {
      return space;
    }
    const Json* own = json.find("namespace");
    std::string full = form_.string(*name, where_);
    if (full.find('.') == std::string::npos) {
      full = (own != nullptr && own->is_string() ? own->text : space) + "." + full;
    }
    if (full.size() > 1024) fail(*name, "the type's name is longer than the limit of 1024 bytes");
    definitions_.emplace(full, Definition{&json, space});
    return full.substr(0, full.rfind('.'));
  }

  Type read_name(const Json& json, const std::string& space, std::size_t depth) {
    const std::string& name = form_.string(json, where_);
    std::vector<std::string> names;
    for (const Kind kind : {Kind::Boolean, Kind::Int, Kind::Long, Kind::Float, Kind::Double,
                            Kind::Bytes, Kind::String}) {
      if (names.emplace_back(Type{kind}.name()) == name) return {kind};
    }
    if (name == "null") return {Kind::String};
    for (const std::string& full : {space + "." + name, name, "." + name}) {
      if (const auto found = definitions_.find(full); found != definitions_.end()) {
        return read(*found->second.json, found->second.space, depth + 1);
      }
    }
    fail(json, "unknown type " + runtime::in_quotes(name),
         suggestion(name, names, "primitive types"));
  }

  Type read_union(const Json& json, const std::string& space, std::size_t depth) {
    std::optional<Type> result;
    for (const Json& branch : json.items) {
      if (branch.is_string() && branch.text == "null") continue;
      Type type = read(branch, space, depth + 1);
      const Kind narrow = std::min(type.kind, result.value_or(type).kind);
      const Kind wide = std::max(type.kind, result.value_or(type).kind);
      if ((narrow == Kind::Int && wide == Kind::Long) ||
          (narrow == Kind::Float && wide == Kind::Double)) {
        type = {wide};
      } else if (result && *result != type) {
        fail(json, "a column cannot be both " + result->name() + " and " + type.name(),
             "a union may hold null and one other type");
      }
      result = std::move(type);
    }
    return result.value_or(Type{Kind::String});
  }

  Type read_record(const Json& json, const std::string& space, std::size_t depth) {
    const Json& fields = form_.member(json, "fields", where_);
    form_.expect(fields, Json::Shape::Array, where_);
    Type record{Kind::Record};
    std::set<std::string_view> names;
    for (const Json& field : fields.items) {
      const std::string& name = form_.string(form_.member(field, "name", where_), where_);
      where_ = "field " + runtime::in_quotes(name);
      types_ += name.size() / 64;
      if (!names.insert(name).second) fail(field, "the record has two fields of this name");
      record.children.push_back(
          {name, read(form_.member(field, "type", where_), space, depth + 1)});
    }
    return record;
  }

  // Avro says to ignore a logical type that is unknown or does not fit.
  Type with_logical_type(const Json& json, Type type) const {
    const Json* logical = json.find("logicalType");
    const std::string_view name = logical == nullptr ? std::string_view{} : logical->text;
    if (name == "date" && type.kind == Kind::Int) return {Kind::Date};
    if (name == "uuid" && (type.kind == Kind::String || type.kind == Kind::Bytes))
      return {Kind::Uuid};
    if (name.starts_with("timestamp-") && type.kind == Kind::Long) return {Kind::TimestampTz};
    if (name.starts_with("local-timestamp-") && type.kind == Kind::Long) return {Kind::Timestamp};
    if (name != "decimal" || type.kind != Kind::Bytes) return type;
    const auto precision =
        form_.integer(form_.member(json, "precision", where_), 1, kMaxPrecision, where_);
    const Json* scale = json.find("scale");
    return {Kind::Decimal, static_cast<int>(precision),
            scale == nullptr ? 0 : static_cast<int>(form_.integer(*scale, 0, precision, where_))};
  }

  const JsonForm& form_;
  std::map<std::string, Definition> definitions_;
  std::string where_;
  std::size_t types_ = 0;
};

}  // namespace

Schema parse_schema(std::string_view json) {
  const JsonForm form{json, ErrorCode::Schema, "schema"};
  if (!form.root().is_object()) {
    form.fail(form.root(), "", "a schema is a JSON object",
              R"(write {"ts": "long", "user.email": "string"}, or give an Avro record)");
  }
  const Json* type = form.root().find("type");
  if (type == nullptr || type->text != "record") return short_schema(form);
  return {AvroSchemaReader{form}.read(form.root(), "", 0).children};
}

}  // namespace partita::grammar
