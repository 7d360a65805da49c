// Values to text. value_parse.cpp has the way back.
#include "runtime/value_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "runtime/calendar.hpp"

namespace partita::runtime {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<Int128, 39> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Digits with the point after the first `whole` of them, which may be none or more than there are.
void append_positional(std::string_view digits, int whole, std::string& out) {
  if (whole <= 0) {
    out += "0.";
    out.append(static_cast<std::size_t>(-whole), '0');
    out += digits;
    return;
  }
  const auto count = static_cast<std::size_t>(whole);
  out += digits.substr(0, count);
  out.append(count - std::min(count, digits.size()), '0');
  out += '.';
  out += count < digits.size() ? digits.substr(count) : "0";
}

template <typename Float>
void append_as_java(Float value, std::string& out) {
  if (std::isnan(value)) {
    out += "NaN";
    return;
  }
  if (std::signbit(value)) out += '-';
  value = std::abs(value);
  if (std::isinf(value)) {
    out += "Infinity";
    return;
  }
  std::array<char, 32> buffer{};
  char* const first = buffer.data();
  char* end = std::to_chars(first, first + buffer.size(), value, std::chars_format::scientific).ptr;
  if (buffer[1] != '.') {
    // Java wants two digits, and the nearest two need not be the one digit and a zero.
    end = std::to_chars(first, first + buffer.size(), value, std::chars_format::scientific, 1).ptr;
  }
  char* const mark = std::find(first, end, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  buffer[1] = buffer[0];
  std::string_view digits{first + 1, mark};
  if (digits.back() == '0') digits.remove_suffix(1);
  const bool is_plain = exponent >= -3 && exponent < 7;
  append_positional(digits, is_plain ? exponent + 1 : 1, out);
  if (!is_plain) {
    out += 'E';
    append_integer(exponent, out);
  }
}

}  // namespace

Int128 power_of_ten(int exponent) { return kPowersOfTen[static_cast<std::size_t>(exponent)]; }

void append_integer(std::int64_t value, std::string& out, std::size_t min_digits) {
  std::array<char, 20> buffer{};
  const auto magnitude = static_cast<std::uint64_t>(value);
  const char* const end =
      std::to_chars(buffer.begin(), buffer.end(), value < 0 ? 0 - magnitude : magnitude).ptr;
  const auto count = static_cast<std::size_t>(end - buffer.data());
  if (value < 0) out += '-';
  if (count < min_digits) out.append(min_digits - count, '0');
  out.append(buffer.data(), count);
}

void append_float(float value, std::string& out) { append_as_java(value, out); }

void append_double(double value, std::string& out) { append_as_java(value, out); }

void append_decimal(Int128 unscaled, int scale, std::string& out) {
  __extension__ using Unsigned = unsigned __int128;
  auto magnitude = static_cast<Unsigned>(unscaled);
  if (unscaled < 0) {
    out += '-';
    magnitude = 0 - magnitude;
  }
  std::array<char, 40> buffer{};
  char* first = buffer.end();
  do {
    *--first = static_cast<char>('0' + static_cast<int>(magnitude % 10));
    magnitude /= 10;
  } while (magnitude != 0);
  const std::string_view digits{first, buffer.end()};
  const int exponent = static_cast<int>(digits.size()) - 1 - scale;
  if (scale == 0) {
    out += digits;
  } else if (exponent >= -6) {
    append_positional(digits, exponent + 1, out);
  } else {
    out += digits[0];
    if (digits.size() > 1) out.append(".").append(digits.substr(1));
    out += 'E';
    append_integer(exponent, out);
  }
}

void append_date(std::int32_t days, std::string& out) {
  // Whole 400-year cycles are set aside, so that any day at all prints truly.
  constexpr std::int32_t kCycleDays = 146'097;
  const CivilDate date = civil_from_days(floor_mod(days, kCycleDays));
  append_integer(date.year + 400 * floor_div(days, kCycleDays), out, 4);
  out += '-';
  append_integer(date.month, out, 2);
  out += '-';
  append_integer(date.day, out, 2);
}

void append_timestamp(std::int64_t micros, bool is_instant, std::string& out) {
  append_date(static_cast<std::int32_t>(floor_div(micros, kMicrosPerDay)), out);
  const std::int64_t of_day = floor_mod(micros, kMicrosPerDay);
  const std::int64_t seconds = of_day / 1'000'000;
  out += 'T';
  append_integer(seconds / 3'600, out, 2);
  out += ':';
  append_integer(seconds / 60 % 60, out, 2);
  out += ':';
  append_integer(seconds % 60, out, 2);
  if (const std::int64_t fraction = of_day % 1'000'000; fraction != 0) {
    out += '.';
    append_integer(fraction, out, 6);
    while (out.back() == '0') out.pop_back();
  }
  if (is_instant) out += "+00:00";
}

void append_base64(std::string_view bytes, std::string& out) {
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t group = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      group = group << 8U | (i < count ? static_cast<unsigned char>(bytes[at + i]) : 0U);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      out += i <= count ? kBase64Digits[group >> (18 - 6 * i) & 63U] : '=';
    }
  }
}

void append_uuid(std::string_view bytes, std::string& out) {
  constexpr std::string_view kHex = "0123456789abcdef";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) out += '-';
    const auto byte = static_cast<unsigned char>(bytes[i]);
    out += {kHex[byte >> 4U], kHex[byte & 15U]};
  }
}

void append_cell(const Cell& cell, const Type& type, std::string& out) {
  if (std::holds_alternative<Null>(cell)) return;
  switch (type.kind) {
    case Kind::Boolean: out += std::get<bool>(cell) ? "true" : "false"; return;
    case Kind::Int:
    case Kind::Long: return append_integer(std::get<std::int64_t>(cell), out);
    case Kind::Float: return append_float(static_cast<float>(std::get<double>(cell)), out);
    case Kind::Double: return append_double(std::get<double>(cell), out);
    case Kind::Decimal: return append_decimal(std::get<Decimal>(cell).unscaled, type.scale, out);
    case Kind::Bytes: return append_base64(std::get<std::string_view>(cell), out);
    case Kind::Uuid: return append_uuid(std::get<std::string_view>(cell), out);
    case Kind::Date:
      return append_date(static_cast<std::int32_t>(std::get<std::int64_t>(cell)), out);
    case Kind::Timestamp:
    case Kind::TimestampTz:
      return append_timestamp(std::get<std::int64_t>(cell), type.kind == Kind::TimestampTz, out);
    default: out += std::get<std::string_view>(cell);
  }
}

Cell cell_of(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return std::string_view{*text};
  if (const auto* number = std::get_if<std::int64_t>(&value)) return *number;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  if (const auto* decimal = std::get_if<Decimal>(&value)) return *decimal;
  return Null{};
}

Value value_of(const Cell& cell) {
  return std::visit(
      []<typename Held>(const Held& held) -> Value {
        if constexpr (std::is_same_v<Held, std::string_view>) {
          return std::string{held};
        } else {
          return held;
        }
      },
      cell);
}

}  // namespace partita::runtime
