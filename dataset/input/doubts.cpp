#include "dataset/input/doubts.hpp"

#include <algorithm>

#include "dataset/input/scan.hpp"
#include "runtime/text.hpp"

namespace partita::dataset::input {
namespace {

// Such as `1234,5`, `1,234.5` or `$5`.
bool is_formatted_number(std::string_view text) {
  return std::ranges::any_of(text, is_digit) &&
         text.find_first_of(",$%") != std::string_view::npos &&
         text.find_first_not_of("0123456789.,$%- ") == std::string_view::npos;
}

Diagnostic absent_source(const Column& source, const Shape& record) {
  std::vector<std::string> seen;
  for (const Shape& member : record.members) seen.push_back(member.name);
  const auto near = runtime::nearest(source.name, seen);
  return {.message = "the source " + runtime::in_quotes(source.path) +
                     " is in the schema, but none of the first records has it",
          .hint = near ? "the records have " + runtime::in_quotes(*near) : ""};
}

// A string or a double hashes and compares unlike the number that it resembles.
std::optional<Diagnostic> doubtful_type(const Column& column, const Shape& shape) {
  const std::string subject = "the column " + runtime::in_quotes(column.path) + " is read as a ";
  const std::uint64_t numbers =
      shape.count(Look::Integer) + shape.count(Look::WideInteger) + shape.count(Look::Fraction);
  const bool is_code = std::ranges::all_of(shape.example, is_digit);
  if (column.kind == Kind::String && !is_code &&
      (numbers >= shape.count(Look::Text) || is_formatted_number(shape.example))) {
    return Diagnostic{
        .message = subject + "string, because " + runtime::in_quotes(shape.example) +
                   " is no plain number",
        .hint = "declare its type, as in " + schema_flag(column.path, {Kind::String})};
  }
  if (column.kind == Kind::Double && column.is_source && !shape.has_fraction &&
      !shape.has_exponent && shape.count(Look::FloatWord) == 0) {
    return Diagnostic{
        .message = subject + "double, though its numbers are whole",
        .hint = "to partition them as integers, give " + schema_flag(column.path, {Kind::Long})};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Diagnostic> doubts_about(const Column& record, const Shape& shape) {
  std::vector<Diagnostic> doubts;
  for (const Column& column : record.children) {
    const Shape* seen = shape.find(column.name);
    if (seen == nullptr) {
      if (column.is_source && !record.is_source) doubts.push_back(absent_source(column, shape));
    } else if (column.kind == Kind::Record) {
      std::ranges::move(doubts_about(column, *seen), std::back_inserter(doubts));
    } else if (column.is_needed && column.basis == Basis::Inferred) {
      if (auto doubt = doubtful_type(column, *seen)) doubts.push_back(std::move(*doubt));
    }
  }
  return doubts;
}

}  // namespace partita::dataset::input
