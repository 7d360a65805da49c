#include "tests/engines/reference/reference.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <stdexcept>

#include "tests/engines/reference/times.hpp"
#include "tests/engines/reference/values.hpp"

namespace partita::reference {
namespace {

__extension__ using Huge = __int128;

struct FieldValue : Typed {
  std::optional<std::string> text{};  // if it is not the value's own
};

std::int64_t as_long(Huge number, Kind kind = Kind::Long) {
  const Huge largest = kind == Kind::Int ? INT32_MAX : INT64_MAX;
  if (number > largest || number < -largest - 1) throw Failure{};
  return static_cast<std::int64_t>(number);
}

Huge floor_to(Huge number, Huge step) { return number - (number % step + step) % step; }

Huge nanos_in(const std::string& unit) {
  return unit == "s" ? 1'000'000'000 : unit == "us" ? 1000 : unit == "ns" ? 1 : 1'000'000;
}

// Nanoseconds since 1970: of an instant, or for a date or a timestamp, of its wall clock.
Huge nanos_of(const Typed& time, const std::string& unit) {
  const Huge number = std::get<std::int64_t>(time.value);
  if (time.type.kind == Kind::Date) return number * kDay * 1'000'000;
  return number * nanos_in(time.type.kind >= Kind::Timestamp ? "us" : unit);
}

std::int64_t millis_of(const Typed& time, const std::string& unit) {
  const Huge millis = floor_to(nanos_of(time, unit), 1'000'000) / 1'000'000;
  if (millis < -5'000'000 * kDay || millis > 5'000'000 * kDay) throw Failure{};
  return static_cast<std::int64_t>(millis);
}

bool is_wall_clock(const Type& type) {
  return type.kind == Kind::Date || type.kind == Kind::Timestamp;
}

Time time_of(const Model& model, const PartitionField& field, const Typed& source) {
  const cctz::time_zone zone = zone_named(model.strategy_zone);
  Time time;
  if (field.parse.empty()) {
    time.instant = millis_of(source, field.unit);
  } else if (const auto wall = parse_time(field.parse, text_of(source.value, source.type))) {
    time = Time::at_wall(*wall, zone);
  } else {
    throw Failure{};
  }
  time.zone = field.is_transform || is_wall_clock(source.type) ? cctz::utc_time_zone() : zone;
  return time.checked();
}

FieldValue kite_time_field(const PartitionField& field, const Time& time) {
  if (field.type == "dateFormat") return {{format_time(field.format, time), {Kind::String}}};
  if (field.type == "dateMacro") return {{expand(field.macro, time), {Kind::String}}};
  const Civil now = time.civil();
  const std::map<std::string, std::int64_t> parts{{"year", now.year},
                                                  {"month", now.month},
                                                  {"day", now.day},
                                                  {"hour", now.hour},
                                                  {"minute", now.minute}};
  const std::int64_t part = parts.at(field.type);
  return {{part, {Kind::Int}}, padded(part, field.type == "year" ? 1 : 2)};
}

FieldValue iceberg_time_field(const std::string& unit, const Time& time) {
  const Civil now = time.civil();
  const auto result = [&](std::int64_t count, const std::string& pattern) {
    return FieldValue{{count, {Kind::Int}}, format_time(pattern, time)};
  };
  if (unit == "year") return result(now.year - 1970, "yyyy");
  if (unit == "month") return result((now.year - 1970) * 12 + now.month - 1, "yyyy-MM");
  if (unit == "day") return result(now.days, "yyyy-MM-dd");
  return result(now.days * 24 + now.hour, "yyyy-MM-dd-HH");
}

Value truncated(const Typed& source, std::int64_t width) {
  if (const auto* number = std::get_if<std::int64_t>(&source.value)) {
    return as_long(floor_to(*number, width), source.type.kind);
  }
  if (const auto* decimal = std::get_if<Decimal>(&source.value)) {
    const Huge floored = floor_to(decimal->unscaled, width);
    Huge limit = 1;
    for (int digit = 0; digit < source.type.precision; ++digit) limit *= 10;
    if (floored <= -limit) throw Failure{};
    return Decimal{floored};
  }
  std::string start;
  for (const char byte : std::get<std::string>(source.value)) {
    const bool continues = source.type.kind == Kind::String && (byte & 0xC0) == 0x80;
    if (!continues && width-- == 0) break;
    start += byte;
  }
  return start;
}

Typed call_function(const Model& model, const std::string& name, const Value& argument) {
  const auto function =
      std::ranges::find(model.functions, name, [](const Function& f) { return f.signature.name; });
  try {
    return {function->body(argument), function->signature.result};
  } catch (const std::exception&) {
    throw Failure{};
  }
}

FieldValue field_value(const Model& model, const PartitionField& field, const Record& record) {
  const std::string& type = field.type;
  if (type == "provided") {
    const std::string& text = model.provided.at(field.name);
    if (field.values == "string") return {{text, {Kind::String}}};
    return {{std::int64_t{std::stoll(text)}, {Kind::Long}}};
  }
  const Typed source = column_of(model.schema, record, field.source);
  if (source.value.is_null() || type == "void") return {};
  if (type == "identity") return {source};
  if (type == "custom") return {call_function(model, field.function, source.value)};
  if (type == "truncate") return {{truncated(source, field.number), source.type}};
  if (type == "range") {
    return {{as_long(floor_to(std::get<std::int64_t>(source.value), field.number)), {Kind::Long}}};
  }
  if (type == "hash" || type == "bucket") {
    const std::uint32_t hash = type == "bucket"
                                   ? iceberg_hash(source.value)
                                   : java_hash(source.value, source.type, field.strings == "avro");
    return {{(hash & 0x7FFFFFFF) % field.number, {Kind::Int}}};
  }
  const Time time = time_of(model, field, source);
  return field.is_transform ? iceberg_time_field(type, time) : kite_time_field(field, time);
}

// A filter on one record.
class Filter {
 public:
  Filter(const Model& model, const Record& record, const std::vector<FieldValue>& fields)
      : model_{model},
        record_{record},
        fields_{fields},
        zone_{zone_named(model.run_zone.empty() ? model.strategy_zone : model.run_zone)} {}

  // The terms on columns, and those on the fields if there are any yet. Each of them can fail the
  // record, so none is skipped.
  [[nodiscard]] bool matches() const {
    bool all_hold = true;
    for (const Term& term : model_.terms) {
      const bool is_on_field =
          std::ranges::count(model_.fields, term.column, &PartitionField::name) > 0;
      if (!is_on_field || !fields_.empty()) {
        all_hold &= holds(term);
      } else {
        for (const Operand& operand : term.operands) static_cast<void>(text_of(operand));
      }
    }
    return all_hold;
  }

  // Nothing if it needs a clock that is null.
  [[nodiscard]] std::optional<std::string> text_of(const Operand& operand) const {
    std::string text;
    bool is_known = true;
    for (const auto& piece : operand) {
      const auto* macro = std::get_if<Macro>(&piece);
      if (macro == nullptr) {
        text += std::get<std::string>(piece);
      } else if (const auto base = macro->is_business ? business_date() : execution_time()) {
        text += expand(*macro, *base);
      } else {
        is_known = false;
      }
    }
    return is_known ? std::optional{text} : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<Time> clock_column(const std::string& name) const {
    const Typed column = column_of(model_.schema, record_, name);
    if (column.value.is_null()) return std::nullopt;
    const std::int64_t millis = millis_of(column, time_unit(name).value_or("ms"));
    return (is_wall_clock(column.type) ? Time::at_wall(millis, zone_) : Time{millis, zone_})
        .checked();
  }

  [[nodiscard]] std::optional<Time> execution_time() const {
    if (!model_.execution_time_column.empty()) return clock_column(model_.execution_time_column);
    return Time{model_.execution_time, zone_};
  }

  [[nodiscard]] std::optional<Time> business_date() const {
    if (!model_.business_date_column.empty()) return clock_column(model_.business_date_column);
    const auto now = execution_time();
    if (model_.business_date) return Time{*model_.business_date, zone_};
    if (!now) return std::nullopt;
    return Time::at_wall((now->civil().days - 1) * kDay, zone_).checked();
  }

  // Of a number that the strategy uses as a time.
  [[nodiscard]] std::optional<std::string> time_unit(const std::string& column) const {
    for (const auto& field : model_.fields) {
      if (field.source == column && !field.unit.empty()) return field.unit;
    }
    return std::nullopt;
  }

  [[nodiscard]] Typed subject(const std::string& name) const {
    for (std::size_t index = 0; index < fields_.size(); ++index) {
      if (model_.fields[index].name == name) return fields_[index];
    }
    return column_of(model_.schema, record_, name);
  }

  // A date alone is equal to every time of its day.
  [[nodiscard]] std::weak_ordering order_in_time(const Typed& time, const std::string& unit,
                                                 const std::string& text) const {
    const auto nanos_at = [&](std::int64_t wall) {
      return Huge{is_wall_clock(time.type) ? wall : Time::at_wall(wall, zone_).instant} * 1'000'000;
    };
    const Huge nanos = nanos_of(time, unit);
    if (const auto wall = parse_time("yyyy-MM-dd HH:mm:ss", text)) return nanos <=> nanos_at(*wall);
    const std::int64_t day = parse_time(text.size() == 8 ? "yyyyMMdd" : "yyyy-MM-dd", text).value();
    if (nanos < nanos_at(day)) return std::weak_ordering::less;
    return nanos < nanos_at(day + kDay) ? std::weak_ordering::equivalent
                                        : std::weak_ordering::greater;
  }

  [[nodiscard]] std::weak_ordering order(const Term& term, const Typed& left,
                                         std::string text) const {
    const auto unit = time_unit(term.column);
    if (unit || left.type.kind >= Kind::Date) return order_in_time(left, unit.value_or(""), text);
    if (const auto* number = std::get_if<double>(&left.value)) {
      const double right = left.type.kind == Kind::Float ? std::strtof(text.c_str(), nullptr)
                                                         : std::strtod(text.c_str(), nullptr);
      if (std::isnan(*number) || std::isnan(right))
        return std::isnan(*number) <=> std::isnan(right);
      return (*number > right) <=> (*number < right);
    }
    switch (left.type.kind) {
      case Kind::Boolean: return std::get<bool>(left.value) <=> (text == "true");
      case Kind::String: return std::get<std::string>(left.value) <=> text;
      case Kind::Decimal:
        std::erase(text, '.');
        return std::get<Decimal>(left.value).unscaled <=> Huge{std::stoll(text)};
      case Kind::Uuid: return reference::text_of(left.value, left.type) <=> text;
      default: return std::get<std::int64_t>(left.value) <=> std::stoll(text);
    }
  }

  [[nodiscard]] bool holds(const Term& term) const {
    const Typed left = subject(term.column);
    const std::string& test = term.test;
    if (test.starts_with("is")) return left.value.is_null() == (test == "is null");
    std::vector<std::partial_ordering> orders;
    for (const auto& operand : term.operands) {
      const auto text = text_of(operand);
      orders.push_back(text && !left.value.is_null() ? order(term, left, *text)
                                                     : std::partial_ordering::unordered);
    }
    const auto differs = [](auto order) { return std::is_lt(order) || std::is_gt(order); };
    if (test == "=" || test == "in") return std::ranges::any_of(orders, std::is_eq);
    if (test == "!=" || test == "not in") return std::ranges::all_of(orders, differs);
    if (test == "between") return std::is_gteq(orders[0]) && std::is_lteq(orders[1]);
    if (test.ends_with('=') && std::is_eq(orders[0])) return true;
    return test.starts_with('<') ? std::is_lt(orders[0]) : std::is_gt(orders[0]);
  }

  const Model& model_;
  const Record& record_;
  const std::vector<FieldValue>& fields_;
  cctz::time_zone zone_;
};

}  // namespace

Typed column_of(const Schema& schema, const Record& record, const std::string& name) {
  const std::size_t dot = name.find('.');
  const auto field = std::ranges::find(schema.fields, name.substr(0, dot), &Field::name);
  const Value& value = record.at(static_cast<std::size_t>(field - schema.fields.begin()));
  if (dot == std::string::npos) return {value, field->type};
  const Record inner =
      value.is_null() ? Record(field->type.children.size()) : std::get<Record>(value);
  return column_of({field->type.children}, inner, name.substr(dot + 1));
}

bool can_bind(const Model& model) {
  const Record nulls(model.schema.fields.size());
  const std::vector<FieldValue> no_fields;
  const Filter filter{model, nulls, no_fields};
  try {
    for (const auto& term : model.terms) {
      for (const auto& operand : term.operands) static_cast<void>(filter.text_of(operand));
    }
    return true;
  } catch (const Failure&) {
    return false;
  }
}

Verdict route(const Model& model, const Record& record) {
  try {
    Verdict verdict;
    std::vector<FieldValue> fields;
    const Filter filter{model, record, fields};
    // The strategy need not accept a record that its columns already rule out.
    if (!filter.matches()) return {Fate::Filtered};
    for (const auto& field : model.fields) {
      FieldValue& result = fields.emplace_back(field_value(model, field, record));
      if (!result.text && !result.value.is_null()) result.text = text_of(result.value, result.type);
      verdict.path += (verdict.path.empty() ? "" : "/") + field.name + '=' +
                      escape(result.text, model.has_kite_paths);
      verdict.values.push_back(result.value);
    }
    return filter.matches() ? verdict : Verdict{Fate::Filtered};
  } catch (const Failure&) {
    return {Fate::Failed};
  }
}

}  // namespace partita::reference
