// The tables and their slots are those of Arrow's Schema.fbs.
#include "python/native/ipc_schema.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "partita/error.hpp"
#include "runtime/limits.hpp"
#include "runtime/text.hpp"

namespace partita::python {
namespace {

using Shape = IpcColumn::Shape;

enum class TypeTag : std::uint8_t {
  Null = 1,
  Int = 2,
  Float = 3,
  Binary = 4,
  Utf8 = 5,
  Bool = 6,
  Decimal = 7,
  Date = 8,
  Time = 9,
  Timestamp = 10,
  Interval = 11,
  List = 12,
  Struct = 13,
  FixedBinary = 15,
  FixedList = 16,
  Map = 17,
  Duration = 18,
  LargeBinary = 19,
  LargeUtf8 = 20,
  LargeList = 21,
};

struct IpcType {
  std::string_view format;  // one that ends in a colon has parameters
  TypeTag tag;
  Shape shape;
  std::int64_t width = 0;
  std::array<std::int64_t, 3> slots{};  // of the type's table; readers ignore those that it lacks
};

constexpr std::array<IpcType, 43> kIpcTypes{{
    {"n", TypeTag::Null, Shape::Nulls},
    {"b", TypeTag::Bool, Shape::Bits},
    {"c", TypeTag::Int, Shape::Fixed, 1, {8, 1}},
    {"C", TypeTag::Int, Shape::Fixed, 1, {8, 0}},
    {"s", TypeTag::Int, Shape::Fixed, 2, {16, 1}},
    {"S", TypeTag::Int, Shape::Fixed, 2, {16, 0}},
    {"i", TypeTag::Int, Shape::Fixed, 4, {32, 1}},
    {"I", TypeTag::Int, Shape::Fixed, 4, {32, 0}},
    {"l", TypeTag::Int, Shape::Fixed, 8, {64, 1}},
    {"L", TypeTag::Int, Shape::Fixed, 8, {64, 0}},
    {"e", TypeTag::Float, Shape::Fixed, 2, {0}},
    {"f", TypeTag::Float, Shape::Fixed, 4, {1}},
    {"g", TypeTag::Float, Shape::Fixed, 8, {2}},
    {"z", TypeTag::Binary, Shape::Text, 4},
    {"Z", TypeTag::LargeBinary, Shape::Text, 8},
    {"vz", TypeTag::LargeBinary, Shape::Views},
    {"u", TypeTag::Utf8, Shape::Text, 4},
    {"U", TypeTag::LargeUtf8, Shape::Text, 8},
    {"vu", TypeTag::LargeUtf8, Shape::Views},
    {"d:", TypeTag::Decimal, Shape::Fixed},
    {"w:", TypeTag::FixedBinary, Shape::Fixed},
    {"tdD", TypeTag::Date, Shape::Fixed, 4, {0}},
    {"tdm", TypeTag::Date, Shape::Fixed, 8, {1}},
    {"tts", TypeTag::Time, Shape::Fixed, 4, {0, 32}},
    {"ttm", TypeTag::Time, Shape::Fixed, 4, {1, 32}},
    {"ttu", TypeTag::Time, Shape::Fixed, 8, {2, 64}},
    {"ttn", TypeTag::Time, Shape::Fixed, 8, {3, 64}},
    {"tss:", TypeTag::Timestamp, Shape::Fixed, 8, {0}},
    {"tsm:", TypeTag::Timestamp, Shape::Fixed, 8, {1}},
    {"tsu:", TypeTag::Timestamp, Shape::Fixed, 8, {2}},
    {"tsn:", TypeTag::Timestamp, Shape::Fixed, 8, {3}},
    {"tDs", TypeTag::Duration, Shape::Fixed, 8, {0}},
    {"tDm", TypeTag::Duration, Shape::Fixed, 8, {1}},
    {"tDu", TypeTag::Duration, Shape::Fixed, 8, {2}},
    {"tDn", TypeTag::Duration, Shape::Fixed, 8, {3}},
    {"tiM", TypeTag::Interval, Shape::Fixed, 4, {0}},
    {"tiD", TypeTag::Interval, Shape::Fixed, 8, {1}},
    {"tin", TypeTag::Interval, Shape::Fixed, 16, {2}},
    {"+l", TypeTag::List, Shape::List, 4},
    {"+L", TypeTag::LargeList, Shape::List, 8},
    {"+w:", TypeTag::FixedList, Shape::FixedList},
    {"+m", TypeTag::Map, Shape::List, 4},
    {"+s", TypeTag::Struct, Shape::Struct},
}};

struct DescribedType {
  IpcType type;
  Flat table;
};

DescribedType with_parameters(IpcType type, const char* parameters) {
  auto& slots = type.slots;
  if (type.tag == TypeTag::Timestamp) {
    return {type, *parameters == '\0' ? Flat::table({slots[0]})
                                      : Flat::table({slots[0], Flat::text(parameters)})};
  }
  if (type.tag == TypeTag::Decimal) {
    slots[2] = 128;
    std::sscanf(parameters, "%9ld,%9ld,%9ld", slots.data(), &slots[1], &slots[2]);
    type.width = slots[2] / 8;
  } else if (*parameters != '\0') {
    type.width = slots[0] = std::strtol(parameters, nullptr, 10);
  }
  return {type, Flat::table({slots[0], slots[1], slots[2]})};
}

DescribedType describe_type(const char* format, std::string_view column) {
  const std::string_view text = format;
  for (const IpcType& type : kIpcTypes) {
    if (type.format.ends_with(':') ? text.starts_with(type.format) : text == type.format) {
      return with_parameters(type, format + type.format.size());
    }
  }
  throw Error{ErrorCode::Schema,
              "the column " + runtime::in_quotes(column) + " has the Arrow format " +
                  runtime::in_quotes(text) + ", which cannot be written",
              "cast unions, list views, run-end encoding and 128-bit integers to a plain type"};
}

// Metadata names extension types. It is a count of pairs, then each text after its length.
Flat describe_metadata(const char* metadata) {
  const auto next_length = [&] {
    std::uint32_t length = 0;
    std::memcpy(&length, metadata, sizeof length);
    metadata += sizeof length;
    return length;
  };
  const auto next_text = [&] {
    const std::uint32_t length = next_length();
    return Flat::text({std::exchange(metadata, metadata + length), length});
  };
  std::vector<Flat> pairs(metadata != nullptr ? next_length() : 0);
  for (Flat& pair : pairs) pair = Flat::table({next_text(), next_text()});
  return Flat::vector(pairs);
}

class FieldDescriber {
 public:
  Flat children(const ArrowSchema& parent, std::vector<IpcColumn>& columns, std::size_t depth) {
    std::vector<Flat> fields;
    for (const ArrowSchema* child : std::span(parent.children, parent.n_children)) {
      const std::string_view name = child->name != nullptr ? child->name : "";
      if (depth == 0) top_name_ = name;
      fields.push_back(field(name, *child, columns.emplace_back(), depth));
    }
    return Flat::vector(fields);
  }

 private:
  Flat field(std::string_view name, const ArrowSchema& schema, IpcColumn& column,
             std::size_t depth) {
    const ArrowSchema& values = schema.dictionary != nullptr ? *schema.dictionary : schema;
    if (depth > 2 * runtime::kMaxNesting || values.dictionary != nullptr) {
      throw Error{ErrorCode::Schema,
                  "the column " + runtime::in_quotes(top_name_) + " is nested too deeply"};
    }
    Flat::Slot encoding;
    if (schema.dictionary != nullptr) {
      const auto [indices, table] = describe_type(schema.format, top_name_);
      column = {indices.shape, indices.width, {{}}, next_dictionary_id_++};
      encoding = Flat::table({*column.dictionary_id, table});
    }
    IpcColumn& described = column.dictionary_id ? column.children.front() : column;
    const auto [type, table] = describe_type(values.format, top_name_);
    described = {type.shape, type.width};
    const std::int64_t is_nullable = (schema.flags & ARROW_FLAG_NULLABLE) != 0 ? 1 : 0;
    return Flat::table({Flat::text(name), is_nullable, static_cast<std::int64_t>(type.tag), table,
                        encoding, children(values, described.children, depth + 1),
                        describe_metadata(schema.metadata)});
  }

  std::string_view top_name_;
  std::int64_t next_dictionary_id_ = 0;
};

}  // namespace

IpcSchema::IpcSchema(const ArrowSchema& records) {
  header = Flat::table({{}, FieldDescriber{}.children(records, columns, 0)});
}

}  // namespace partita::python
