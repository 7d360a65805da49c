#include "tests/engines/reference/model.hpp"

namespace partita::reference {
namespace {

std::string join(const std::vector<std::string>& parts, const std::string& separator) {
  std::string text;
  for (const auto& part : parts) text += (&part == parts.data() ? "" : separator) + part;
  return text;
}

std::string body_of(const Macro& macro) {
  std::string body = macro.format;
  for (const auto& [sign, number, unit] : macro.operations) {
    body += sign + std::to_string(number) + unit;
  }
  return body;
}

std::string json_of(const PartitionField& field) {
  std::vector<std::string> members;
  const auto add = [&](const std::string& key, const std::string& text) {
    if (!text.empty()) members.push_back('"' + key + "\": \"" + text + '"');
  };
  const std::string number = std::to_string(field.number);
  if (field.is_transform) {
    add("transform", field.type + (field.number > 0 ? '[' + number + ']' : ""));
  } else {
    add("type", field.type);
    if (field.type == "hash") members.push_back("\"buckets\": " + number);
    if (field.type == "range") members.push_back("\"size\": " + number);
  }
  add("name", field.name);
  add("source", field.source);
  add("unit", field.unit);
  add("parse", field.parse);
  add("format", field.format);
  add("strings", field.strings);
  add("values", field.values);
  add("function", field.function);
  add("macro", body_of(field.macro));
  return '{' + join(members, ", ") + '}';
}

std::string spelling_of(const Operand& operand) {
  std::string text = "'";
  for (const auto& piece : operand) {
    if (const auto* macro = std::get_if<Macro>(&piece)) {
      text += macro->is_business ? "${" + body_of(*macro) + '}' : "$[" + body_of(*macro) + ']';
      continue;
    }
    for (const char letter : std::get<std::string>(piece)) {
      text.append(letter == '\'' || letter == '$' ? 2 : 1, letter);
    }
  }
  return text + "'";
}

std::string spelling_of(const Term& term) {
  std::vector<std::string> values;
  for (const auto& operand : term.operands) values.push_back(spelling_of(operand));
  const std::string start = term.column + ' ' + term.test + ' ';
  if (term.test.ends_with("in")) return start + '(' + join(values, ", ") + ')';
  return start + join(values, " and ");
}

}  // namespace

Source source_of(const Model& model) {
  Source source{.schema = model.schema,
                .business_date_column = model.business_date_column,
                .execution_time_column = model.execution_time_column};
  std::vector<std::string> fields;
  for (const auto& field : model.fields) fields.push_back(json_of(field));
  if (!fields.empty()) {
    source.strategy = R"({"zone": ")" + model.strategy_zone + R"(", "paths": ")" +
                      (model.has_kite_paths ? "kite" : "hive") + R"(", "fields": [)" +
                      join(fields, ", ") + "]}";
  }
  std::vector<std::string> terms;
  for (const auto& term : model.terms) terms.push_back(spelling_of(term));
  source.filter = join(terms, " and ");
  return source;
}

}  // namespace partita::reference
