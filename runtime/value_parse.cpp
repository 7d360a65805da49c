// Text to values: the reading half of value_text.hpp.
#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "runtime/cursor.hpp"
#include "runtime/moment.hpp"
#include "runtime/text.hpp"
#include "runtime/value_text.hpp"

namespace partita::runtime {
namespace {

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

template <typename Held, typename Parsed>
std::optional<Value> held_as(std::optional<Parsed> parsed) {
  if (!parsed) return std::nullopt;
  return Value{Held{std::move(*parsed)}};
}

std::optional<Value> parse_time_value(std::string_view text, Kind kind) {
  const auto moment = parse_moment(text);
  if (!moment) return std::nullopt;
  if (kind == Kind::TimestampTz) return moment->instant_micros(Zone{});
  if (moment->offset_seconds) return std::nullopt;
  if (kind == Kind::Timestamp) return moment->wall_micros();
  if (moment->nanos_of_day != 0) return std::nullopt;
  return std::int64_t{moment->days};
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_double(std::string_view text) { return parse_whole<double>(text); }

std::optional<Int128> parse_decimal(std::string_view text, int precision, int scale) {
  Cursor cursor{text};
  const bool is_negative = cursor.accept('-');
  if (!is_negative) cursor.accept('+');
  // The number is value * 10^(exponent + zeros): zeros wait until a digit follows them.
  Int128 value = 0;
  std::int64_t digits = 0;
  std::int64_t zeros = 0;
  std::int64_t exponent = 0;
  bool has_digit = false;
  for (bool in_fraction = false;; cursor.skip(1)) {
    if (!in_fraction && cursor.accept('.')) in_fraction = true;
    if (!cursor.at_digit()) break;
    has_digit = true;
    exponent -= in_fraction ? 1 : 0;
    if (cursor.peek() == '0') {
      zeros += value != 0 ? 1 : 0;
      continue;
    }
    digits += zeros + 1;
    if (digits > precision) return std::nullopt;
    value = value * power_of_ten(static_cast<int>(zeros) + 1) + (cursor.peek() - '0');
    zeros = 0;
  }
  if (cursor.accept('e') || cursor.accept('E')) {
    const auto written = parse_whole<std::int32_t>(cursor.rest());
    if (!written) return std::nullopt;
    exponent += *written;
  } else if (!cursor.is_done()) {
    return std::nullopt;
  }
  if (!has_digit) return std::nullopt;
  if (value == 0) return 0;
  const std::int64_t shift = exponent + zeros + scale;
  if (shift < 0 || digits + shift > precision) return std::nullopt;
  value *= power_of_ten(static_cast<int>(shift));
  return is_negative ? -value : value;
}

std::optional<std::string> parse_base64(std::string_view text) {
  static constexpr auto kValues = [] {
    std::array<std::int8_t, 256> values{};
    values.fill(-1);
    for (std::size_t i = 0; i < kBase64Digits.size(); ++i) {
      values[static_cast<unsigned char>(kBase64Digits[i])] = static_cast<std::int8_t>(i);
    }
    return values;
  }();
  if (text.size() % 4 != 0) return std::nullopt;
  for (int pad = 0; pad < 2 && text.ends_with('='); ++pad) text.remove_suffix(1);
  std::string bytes;
  std::uint32_t pending = 0;
  std::uint32_t bits = 0;
  for (const char digit : text) {
    const std::int8_t value = kValues[static_cast<unsigned char>(digit)];
    if (value < 0) return std::nullopt;
    pending = pending << 6U | static_cast<std::uint32_t>(value);
    bits += 6;
    if (bits >= 8) bytes += static_cast<char>(pending >> (bits -= 8));
  }
  return bytes;
}

std::optional<std::string> parse_uuid(std::string_view text) {
  if (text.size() != 36) return std::nullopt;
  std::string bytes;
  for (const char* at = text.data(); bytes.size() < 16; at += 2) {
    const std::size_t done = bytes.size();
    if ((done == 4 || done == 6 || done == 8 || done == 10) && *at++ != '-') return std::nullopt;
    unsigned char byte = 0;
    if (std::from_chars(at, at + 2, byte, 16).ptr != at + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<Value> parse_value(std::string_view text, const Type& type) {
  switch (type.kind) {
    case Kind::Boolean: {
      const std::string lower = ascii_lower(text);
      if (lower != "true" && lower != "false") return std::nullopt;
      return lower == "true";
    }
    case Kind::Int: return held_as<std::int64_t>(parse_whole<std::int32_t>(text));
    case Kind::Long: return held_as<std::int64_t>(parse_integer(text));
    case Kind::Float: return held_as<double>(parse_whole<float>(text));
    case Kind::Double: return held_as<double>(parse_double(text));
    case Kind::Decimal: return held_as<Decimal>(parse_decimal(text, type.precision, type.scale));
    case Kind::String: return std::string{text};
    case Kind::Bytes: return held_as<std::string>(parse_base64(text));
    case Kind::Uuid: return held_as<std::string>(parse_uuid(text));
    case Kind::Date:
    case Kind::Timestamp:
    case Kind::TimestampTz: return parse_time_value(text, type.kind);
    default: return std::nullopt;
  }
}

bool is_value_of(const Cell& cell, const Type& type) {
  const auto* number = std::get_if<std::int64_t>(&cell);
  const auto* text = std::get_if<std::string_view>(&cell);
  switch (type.kind) {
    case Kind::Boolean: return std::holds_alternative<bool>(cell);
    case Kind::Int:
    case Kind::Date: return number != nullptr && std::in_range<std::int32_t>(*number);
    case Kind::Long:
    case Kind::Timestamp:
    case Kind::TimestampTz: return number != nullptr;
    case Kind::Float:
    case Kind::Double: return std::holds_alternative<double>(cell);
    case Kind::Decimal: {
      const auto* decimal = std::get_if<Decimal>(&cell);
      const Int128 bound = power_of_ten(type.precision);
      return decimal != nullptr && decimal->unscaled < bound && decimal->unscaled > -bound;
    }
    case Kind::String:
    case Kind::Bytes: return text != nullptr;
    case Kind::Uuid: return text != nullptr && text->size() == 16;
    default: return false;
  }
}

}  // namespace partita::runtime
