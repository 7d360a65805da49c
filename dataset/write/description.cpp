#include "dataset/write/description.hpp"

#include <algorithm>

#include "api/program_impl.hpp"
#include "grammar/strategy.hpp"
#include "runtime/text.hpp"

namespace partita::dataset::writer {
namespace {

void merge_columns(const std::vector<Field>& others, const std::string& prefix,
                   std::vector<Field>& fields);

void merge_column_type(const Type& other, const std::string& name, Type& type) {
  if (type.kind == Kind::Record && other.kind == Kind::Record) {
    merge_columns(other.children, name + ".", type.children);
  } else if (type.is_nested() && type.kind == other.kind) {
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      merge_column_type(other.children[i].type, name, type.children[i].type);
    }
  } else if (type != other) {
    throw Error{ErrorCode::Conflict,
                "the column " + runtime::in_quotes(name) + " is " + type.name() +
                    " in the dataset, but " + other.name() + " in this write",
                "a dataset's types are fixed: convert the column, or write a new dataset"};
  }
}

void merge_columns(const std::vector<Field>& others, const std::string& prefix,
                   std::vector<Field>& fields) {
  for (const auto& other : others) {
    const auto found = std::ranges::find(fields, other.name, &Field::name);
    if (found == fields.end()) {
      fields.push_back(other);
    } else {
      merge_column_type(other.type, prefix + other.name, found->type);
    }
  }
}

}  // namespace

Description describe(const std::string& strategy, const std::string& format,
                     const Program* program) {
  Description description{.strategy = strategy, .format = format};
  auto& times = description.time_sources;
  for (const auto& field : grammar::parse_strategy(strategy).fields) {
    if (field.uses_time() && field.parse.empty()) times.push_back(field.source);
  }
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  if (program == nullptr) return description;
  for (const auto& call : program->impl().executable->bytecode().calls) {
    if (std::ranges::count(description.functions, call.signature) == 0) {
      description.functions.push_back(call.signature);
    }
  }
  return description;
}

void merge_description(const Description& other, Description& description) {
  merge_columns(other.schema.fields, "", description.schema.fields);
  for (const auto& function : other.functions) {
    const auto known = std::ranges::find(description.functions, function.name, &Signature::name);
    if (known == description.functions.end()) {
      description.functions.push_back(function);
    } else if (*known != function) {
      throw Error{ErrorCode::Conflict,
                  "the dataset was written with version " + std::to_string(known->version) +
                      " of the function " + runtime::in_quotes(function.name) +
                      ", and this one differs in its version or its types",
                  "load that version, so that records land where they did before"};
    }
  }
}

void check_field_names(const Description& description) {
  for (const auto& field : grammar::parse_strategy(description.strategy).fields) {
    const auto refuse = [&](const std::string& cause, const std::string& better) {
      throw Error{ErrorCode::Strategy,
                  {"the field " + runtime::in_quotes(field.name) + cause,
                   {.origin = field.origin},
                   "give it another name, such as \"name\": " + runtime::in_quotes(better)}};
    };
    if (field.name.starts_with('_')) {
      refuse(" starts with _, and readers skip such folders", "p" + field.name);
    }
    for (const auto& column : description.schema.fields) {
      if (runtime::ascii_lower(column.name) == runtime::ascii_lower(field.name) &&
          !(field.is_identity() && field.source == column.name)) {
        refuse(" has the name of the column " + runtime::in_quotes(column.name) +
                   ", which readers would overwrite with the folder's value",
               "p_" + field.name);
      }
    }
  }
}

}  // namespace partita::dataset::writer
