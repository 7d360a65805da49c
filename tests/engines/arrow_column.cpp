#include "tests/engines/arrow_column.hpp"

#include <array>
#include <bit>

namespace partita::engines {
namespace {

std::string arrow_format(const Type& type) {
  if (type.kind == Kind::Decimal) {
    return "d:" + std::to_string(type.precision) + ',' + std::to_string(type.scale);
  }
  constexpr std::array kByKind{"b",    "i",   "l",    "f",       "g",  "",   "u", "z",
                               "w:16", "tdD", "tsu:", "tsu:UTC", "+s", "+l", "+m"};
  return kByKind.at(static_cast<std::size_t>(type.kind));
}

void append_bit(std::vector<std::uint8_t>& bits, std::size_t row, bool bit) {
  bits.resize(row / 8 + 1);
  bits.back() |= static_cast<std::uint8_t>(bit ? 1U << (row % 8) : 0);
}

template <typename T>
void append_bytes(std::vector<std::uint8_t>& data, T number) {
  for (const auto byte : std::bit_cast<std::array<std::uint8_t, sizeof(T)>>(number)) {
    data.push_back(byte);
  }
}

template <typename T>
T held_or(const Value& value, T under_null) {
  return value.is_null() ? under_null : std::get<T>(value);
}

}  // namespace

ArrowColumn::ArrowColumn(const Field& field, std::span<const Value> values)
    : name_{field.name}, format_{arrow_format(field.type)} {
  const Kind kind = field.type.kind;
  data_.reserve(1);
  std::int64_t nulls = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    append_bit(validity_, row, !values[row].is_null());
    nulls += values[row].is_null() ? 1 : 0;
    append(values[row], field.type, row);
  }
  buffers_.push_back(nulls == 0 ? nullptr : validity_.data());
  if (kind == Kind::String || kind == Kind::Bytes || kind > Kind::Record) {
    buffers_.push_back(offsets_.data());
  }
  if (field.type.is_nested()) {
    add_children(field.type, values);
  } else {
    buffers_.push_back(data_.data());
  }
  schema_ = {.format = format_.c_str(),
             .name = name_.c_str(),
             .flags = ARROW_FLAG_NULLABLE,
             .n_children = std::ssize(children_),
             .children = child_schemas_.data(),
             .release = [](ArrowSchema* schema) { schema->release = nullptr; }};
  array_ = {.length = std::ssize(values),
            .null_count = nulls,
            .n_buffers = std::ssize(buffers_),
            .n_children = std::ssize(children_),
            .buffers = buffers_.data(),
            .children = child_arrays_.data(),
            .release = [](ArrowArray* array) { array->release = nullptr; }};
}

Batch ArrowColumn::slice(std::size_t begin, std::size_t rows) const {
  ArrowArray part = array_;
  part.offset = static_cast<std::int64_t>(begin);
  part.length = static_cast<std::int64_t>(rows);
  return {schema_, part};
}

// What lies under a null is junk, as Arrow allows.
void ArrowColumn::append(const Value& value, const Type& type, std::size_t row) {
  constexpr std::int64_t kJunk = INT64_MIN + INT32_MAX;
  switch (type.kind) {
    case Kind::Boolean: return append_bit(data_, row, held_or(value, true));
    case Kind::Int:
    case Kind::Date: return append_bytes(data_, static_cast<std::int32_t>(held_or(value, kJunk)));
    case Kind::Long:
    case Kind::Timestamp:
    case Kind::TimestampTz: return append_bytes(data_, held_or(value, kJunk));
    case Kind::Float: return append_bytes(data_, static_cast<float>(held_or(value, 0.25)));
    case Kind::Double: return append_bytes(data_, held_or(value, 0.25));
    case Kind::Decimal: return append_bytes(data_, held_or(value, Decimal{kJunk}));
    case Kind::String:
    case Kind::Bytes:
    case Kind::Uuid:
      for (const char byte : held_or(value, std::string(16, '\xFF'))) append_bytes(data_, byte);
      return offsets_.push_back(static_cast<std::int32_t>(data_.size()));
    default:
      return offsets_.push_back(
          offsets_.back() + static_cast<std::int32_t>(held_or(value, std::vector<Value>{}).size()));
  }
}

void ArrowColumn::add_children(const Type& type, std::span<const Value> values) {
  const std::vector<Field> fields =
      type.kind == Kind::Map ? std::vector<Field>{{"entries", {Kind::Record, 0, 0, type.children}}}
                             : type.children;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    std::vector<Value> items;
    for (const Value& value : values) {
      const auto* parts = std::get_if<std::vector<Value>>(&value);
      if (type.kind == Kind::Record) {
        items.push_back(parts == nullptr ? Value{} : (*parts)[index]);
      } else if (parts != nullptr) {
        items.insert(items.end(), parts->begin(), parts->end());
      }
    }
    ArrowColumn& child = children_.emplace_back(fields[index], items);
    child_schemas_.push_back(&child.schema_);
    child_arrays_.push_back(&child.array_);
  }
}

}  // namespace partita::engines
