// Single values: partition values, and the cells of one record.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace partita {

using Null = std::monostate;

// A decimal's digits without the point; its Type has the scale.
struct Decimal {
  __extension__ __int128 unscaled = 0;

  bool operator==(const Decimal& other) const = default;
};

// The Type says what a value means; this says how it is held:
//
//   bool          boolean
//   std::int64_t  int, long, date (days since 1970), timestamps (microseconds since 1970)
//   double        float, double
//   Decimal       decimal
//   std::string   string (UTF-8), bytes, uuid (16 bytes)
//   std::vector   a list's items, a record's fields, a map's entries (each a key and a value)
struct Value
    : std::variant<Null, bool, std::int64_t, double, Decimal, std::string, std::vector<Value>> {
  using variant::variant;

  [[nodiscard]] bool is_null() const noexcept { return index() == 0; }
};

// A scalar Value that borrows its text.
using Cell = std::variant<Null, bool, std::int64_t, double, Decimal, std::string_view>;

}  // namespace partita
