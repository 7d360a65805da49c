// The types of columns and of partition values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace partita {

// The numbers are stored in artifacts: append, never renumber.
enum class Kind : std::uint8_t {
  Boolean = 0,
  Int = 1,
  Long = 2,
  Float = 3,
  Double = 4,
  Decimal = 5,
  String = 6,
  Bytes = 7,
  Uuid = 8,
  Date = 9,
  Timestamp = 10,    // a wall-clock time without a zone
  TimestampTz = 11,  // an instant
  Record = 12,
  List = 13,
  Map = 14,
};

struct Field;

// Every type admits null. A timestamp has no unit here: a batch may bring any.
struct Type {
  Kind kind = Kind::String;
  int precision = 0;  // decimals: 1 to 38
  int scale = 0;      // decimals: 0 to precision
  // A record's fields; a list's one item; a map's key and value.
  std::vector<Field> children;  // no initialiser: Clang would then need Field to be complete

  [[nodiscard]] bool is_nested() const noexcept { return kind >= Kind::Record; }
  // As a schema spells it: `long`, `decimal(9,2)`, `list<string>`.
  [[nodiscard]] std::string name() const;
  // The names of a list's or a map's children do not count.
  bool operator==(const Type& other) const;
};

struct Field {
  std::string name;
  Type type;

  bool operator==(const Field& other) const = default;
};

struct Schema {
  std::vector<Field> fields{};

  bool operator==(const Schema& other) const = default;
};

}  // namespace partita
