// Scalar values as text, and back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "partita/schema.hpp"
#include "partita/value.hpp"

namespace partita::runtime {

__extension__ using Int128 = __int128;

inline constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// 10^exponent, for exponents from 0 to 38.
[[nodiscard]] Int128 power_of_ten(int exponent);

// The spellings of partition paths, before escaping. Numbers print as in Java.
void append_integer(std::int64_t value, std::string& out, std::size_t min_digits = 1);
void append_float(float value, std::string& out);
void append_double(double value, std::string& out);
void append_decimal(Int128 unscaled, int scale, std::string& out);
void append_date(std::int32_t days, std::string& out);
// The fraction is only as long as it needs; `is_instant` adds `+00:00`.
void append_timestamp(std::int64_t micros, bool is_instant, std::string& out);
void append_base64(std::string_view bytes, std::string& out);
void append_uuid(std::string_view bytes, std::string& out);
// Null appends nothing.
void append_cell(const Cell& cell, const Type& type, std::string& out);

// Each reads the whole text, and gives nothing if it is no such value or would lose digits.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);
[[nodiscard]] std::optional<double> parse_double(std::string_view text);
[[nodiscard]] std::optional<Int128> parse_decimal(std::string_view text, int precision, int scale);
[[nodiscard]] std::optional<std::string> parse_base64(std::string_view text);
[[nodiscard]] std::optional<std::string> parse_uuid(std::string_view text);
// The inverse of append_cell, for any scalar type. A timestamptz without an offset is UTC.
[[nodiscard]] std::optional<Value> parse_value(std::string_view text, const Type& type);

// Whether the cell holds a value of the scalar type; null is none.
[[nodiscard]] bool is_value_of(const Cell& cell, const Type& type);

// Null for a nested value.
[[nodiscard]] Cell cell_of(const Value& value);
[[nodiscard]] Value value_of(const Cell& cell);

}  // namespace partita::runtime
