// The type check of a strategy.
#include <algorithm>
#include <initializer_list>
#include <string>

#include "compiler/fields.hpp"
#include "runtime/text.hpp"

namespace partita::compiler {
namespace {

[[noreturn]] void refuse_field(const grammar::StrategyField& field, std::string message,
                               std::string hint) {
  throw Error{ErrorCode::Strategy, Diagnostic{std::move(message),
                                              {.origin = field.origin + " (" + field.name + ")"},
                                              std::move(hint)}};
}

const Signature& signature_of(const Unit& unit, const grammar::StrategyField& field) {
  std::vector<std::string> names;
  for (const Function& function : unit.functions) {
    if (function.signature.name == field.function) return function.signature;
    names.push_back(function.signature.name);
  }
  refuse_field(field, "unknown function " + runtime::in_quotes(field.function),
               names.empty() ? "register it, or load the plugin that has it"
                             : grammar::suggestion(field.function, names, "functions"));
}

std::vector<Kind> kinds_taken(const grammar::StrategyField& field) {
  using enum Kind;
  if (!field.parse.empty()) return {String, Int, Long};
  if (field.unit) return {Int, Long};
  if (field.kind == grammar::FieldKind::IcebergHour) return {Long, Timestamp, TimestampTz};
  if (field.uses_time()) return {Long, Date, Timestamp, TimestampTz};
  switch (field.kind) {
    case grammar::FieldKind::Range: return {Int, Long};
    case grammar::FieldKind::IcebergTruncate: return {Int, Long, Decimal, String, Bytes};
    case grammar::FieldKind::IcebergBucket:
      return {Int, Long, Decimal, String, Bytes, Uuid, Date, Timestamp, TimestampTz};
    default:
      return {Boolean, Int,   Long, Float, Double,    Decimal,
              String,  Bytes, Uuid, Date,  Timestamp, TimestampTz};
  }
}

std::string listed(const std::vector<Kind>& kinds) {
  std::string text;
  for (const Kind kind : kinds) {
    if (!text.empty()) text += kind == kinds.back() ? " or " : ", ";
    text += kind == Kind::Decimal ? "decimal" : Type{kind}.name();
  }
  return text;
}

std::string type_advice(const grammar::StrategyField& field, const Type& found) {
  if (found.kind == Kind::Record) return "name one of its fields, with a dot";
  if (!field.uses_time()) return {};
  if (!field.parse.empty()) return R"(remove "parse")";
  if (found.kind == Kind::String) {
    return R"(to read text as a time, add its pattern, such as "parse": "dd/MM/yyyy")";
  }
  if (found.kind == Kind::Int) {
    return R"(add "unit": "s" for seconds since 1970, or "parse": "yyyyMMdd" for digits)";
  }
  return field.unit && found.kind >= Kind::Date ? R"(remove "unit")" : "";
}

[[noreturn]] void refuse_type(const grammar::StrategyField& field, const Field& source,
                              const std::string& taken) {
  const std::string option = !field.parse.empty() ? R"( with "parse")"
                             : field.unit         ? R"( with "unit")"
                                                  : "";
  refuse_field(field,
               field.kind_name() + option + " takes " + taken + ", but its source " +
                   runtime::in_quotes(source.name) + " is " + source.type.name(),
               type_advice(field, source.type));
}

}  // namespace

std::optional<Field> checked_source(const Unit& unit, const grammar::StrategyField& field) {
  if (field.kind == grammar::FieldKind::Provided) return std::nullopt;
  auto source = unit.columns.find(field.source);
  if (!source) {
    refuse_field(field, "the source " + runtime::in_quotes(field.source) + " is not a column",
                 grammar::suggestion(field.source, unit.columns.names(), "columns"));
  }
  if (field.kind == grammar::FieldKind::Custom) {
    const Signature& signature = signature_of(unit, field);
    if (signature.argument != source->type) refuse_type(field, *source, signature.argument.name());
    if (signature.result.is_nested()) {
      refuse_field(field, "the function returns " + signature.result.name(),
                   "a partition value is a scalar");
    }
  } else if (field.kind != grammar::FieldKind::Hash) {
    const std::vector<Kind> kinds = kinds_taken(field);
    if (std::ranges::find(kinds, source->type.kind) == kinds.end()) {
      refuse_type(field, *source, listed(kinds));
    }
  }
  return source;
}

Type field_type(const Unit& unit, const grammar::StrategyField& field) {
  using enum grammar::FieldKind;
  switch (field.kind) {
    case Identity:
    case IcebergIdentity:
    case IcebergTruncate:
    case IcebergVoid: return checked_source(unit, field)->type;
    case Range: return {Kind::Long};
    case DateFormat:
    case DateMacro: return {Kind::String};
    case Provided: return {field.values};
    case Custom: return signature_of(unit, field).result;
    default: return {Kind::Int};
  }
}

}  // namespace partita::compiler
