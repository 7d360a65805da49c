#include "tests/engines/reference/values.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ranges>

#include "tests/engines/reference/times.hpp"

namespace partita::reference {
namespace {

// `digits` with the point after `whole` of them, which may lie outside them.
std::string with_point(std::string digits, int whole) {
  if (whole <= 0) return "0." + std::string(static_cast<std::size_t>(-whole), '0') + digits;
  digits.resize(std::max(digits.size(), static_cast<std::size_t>(whole) + 1), '0');
  return digits.insert(static_cast<std::size_t>(whole), ".");
}

template <typename Float>
std::string java_number(Float number) {
  if (std::isnan(number)) return "NaN";
  if (std::signbit(number)) return '-' + java_number(-number);
  if (std::isinf(number)) return "Infinity";
  std::array<char, 40> buffer{};
  char* end =
      std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr;
  if (buffer[1] != '.') {
    end = std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific, 1).ptr;
  }
  const std::string text{buffer.data(), end};
  const int exponent = std::stoi(text.substr(text.find('e') + 1));
  std::string digits = text.substr(0, text.find('e')).erase(1, 1);
  if (digits.back() == '0') digits.pop_back();
  if (exponent >= -3 && exponent < 7) return with_point(digits, exponent + 1);
  return with_point(digits, 1) + 'E' + std::to_string(exponent);
}

std::string java_decimal(Decimal number, int scale) {
  if (number.unscaled < 0) return '-' + java_decimal({-number.unscaled}, scale);
  std::string digits;
  for (auto rest = number.unscaled; rest != 0 || digits.empty(); rest /= 10) {
    digits.insert(digits.begin(), static_cast<char>('0' + rest % 10));
  }
  const int whole = static_cast<int>(digits.size()) - scale;
  if (whole - 1 >= -6) return scale == 0 ? digits : with_point(digits, whole);
  return (digits.size() == 1 ? digits : with_point(digits, 1)) + 'E' + std::to_string(whole - 1);
}

std::string timestamp_text(std::int64_t micros) {
  const std::int64_t seconds = divide_down(micros, 1'000'000);
  const std::string whole = format_time("yyyy-MM-dd'T'HH:mm:ss", {seconds * 1000});
  std::string fraction = '.' + padded(micros - seconds * 1'000'000, 6);
  while (fraction.ends_with('0') || fraction.ends_with('.')) fraction.pop_back();
  return whole + fraction;
}

std::string hex_of(unsigned char byte, std::string_view digits) {
  return {digits[byte / 16], digits[byte % 16]};
}

std::string uuid_text(const std::string& bytes) {
  std::string text;
  for (const char byte : bytes)
    text += hex_of(static_cast<unsigned char>(byte), "0123456789abcdef");
  for (const std::size_t dash : {8, 13, 18, 23}) text.insert(dash, "-");
  return text;
}

std::string base64_text(const std::string& bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t bit = 0; bit < bytes.size() * 8; bit += 6) {
    const unsigned pair = static_cast<unsigned char>(bytes[bit / 8]) * 256U +
                          static_cast<unsigned char>(bytes[bit / 8 + 1]);
    text += kDigits[(pair >> (10 - bit % 8)) % 64];
  }
  while (text.size() % 4 != 0) text += '=';
  return text;
}

std::uint32_t hash_utf16(const std::string& text) {
  std::uint32_t hash = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    const int ones = std::countl_one(lead);
    std::uint32_t point = lead & (0x7FU >> ones);
    for (int more = 1; more < ones; ++more) point = point * 64 + (text[at++] & 63);
    if (point >= 0x10000) {
      hash = 31 * hash + 0xD800 + (point - 0x10000) / 1024;
      point = 0xDC00 + point % 1024;
    }
    hash = 31 * hash + point;
  }
  return hash;
}

std::uint32_t hash_signed_bytes(const auto& bytes, std::uint32_t hash) {
  for (const char byte : bytes) hash = 31 * hash + static_cast<std::int8_t>(byte);
  return hash;
}

std::uint32_t fold_halves(std::int64_t bits) {
  return static_cast<std::uint32_t>(bits ^ (bits >> 32));
}

std::uint32_t murmur3(const std::string& bytes) {
  std::uint32_t hash = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 4) {
    const std::string part = bytes.substr(at, 4);
    std::uint32_t word = 0;
    for (const char byte : std::views::reverse(part)) {
      word = word * 256 + static_cast<unsigned char>(byte);
    }
    hash ^= std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
    if (part.size() == 4) hash = std::rotl(hash, 13) * 5 + 0xE6546B64U;
  }
  hash ^= static_cast<std::uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
  return hash ^ hash >> 16;
}

}  // namespace

std::string text_of(const Value& value, const Type& type) {
  switch (type.kind) {
    case Kind::Boolean: return std::get<bool>(value) ? "true" : "false";
    case Kind::Float: return java_number(static_cast<float>(std::get<double>(value)));
    case Kind::Double: return java_number(std::get<double>(value));
    case Kind::Decimal: return java_decimal(std::get<Decimal>(value), type.scale);
    case Kind::String: return std::get<std::string>(value);
    case Kind::Bytes: return base64_text(std::get<std::string>(value));
    case Kind::Uuid: return uuid_text(std::get<std::string>(value));
    case Kind::Date: return format_time("yyyy-MM-dd", {std::get<std::int64_t>(value) * kDay});
    case Kind::Timestamp: return timestamp_text(std::get<std::int64_t>(value));
    case Kind::TimestampTz: return timestamp_text(std::get<std::int64_t>(value)) + "+00:00";
    default: return std::to_string(std::get<std::int64_t>(value));
  }
}

std::string escape(const std::optional<std::string>& text, bool as_kite) {
  if (!text || (text->empty() && !as_kite)) return "__HIVE_DEFAULT_PARTITION__";
  const auto is_among = [](char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  const bool is_null_word = std::ranges::equal(*text, std::string_view{"null"}, {},
                                               [](unsigned char c) { return std::tolower(c); });
  std::string escaped;
  for (const char letter : *text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool stays = as_kite ? std::isalnum(byte) != 0 || is_among(letter, ".*_- ")
                               : std::iscntrl(byte) == 0 && !is_among(letter, "\"#%'*/:=?\\[]^{") &&
                                     !(is_null_word && escaped.empty());
    if (!stays) {
      escaped += '%' + hex_of(byte, "0123456789ABCDEF");
    } else {
      escaped += as_kite && letter == ' ' ? '+' : letter;
    }
  }
  return escaped;
}

std::uint32_t java_hash(const Value& value, const Type& type, bool has_avro_strings) {
  if (value.is_null()) return 0;
  const auto child = [&](const Value& item, std::size_t index) {
    return java_hash(item, type.children[index].type, has_avro_strings);
  };
  std::uint32_t hash = type.kind == Kind::Map ? 0 : 1;
  switch (type.kind) {
    case Kind::Boolean: return std::get<bool>(value) ? 1231 : 1237;
    case Kind::Int:
    case Kind::Date: return static_cast<std::uint32_t>(std::get<std::int64_t>(value));
    case Kind::Long: return fold_halves(std::get<std::int64_t>(value));
    case Kind::Timestamp:
    case Kind::TimestampTz: return fold_halves(divide_down(std::get<std::int64_t>(value), 1000));
    case Kind::Float:
      if (std::isnan(std::get<double>(value))) return 0x7FC00000;
      return std::bit_cast<std::uint32_t>(static_cast<float>(std::get<double>(value)));
    case Kind::Double:
      if (std::isnan(std::get<double>(value))) return 0x7FF80000;
      return fold_halves(std::bit_cast<std::int64_t>(std::get<double>(value)));
    case Kind::String:
      if (has_avro_strings) return hash_signed_bytes(std::get<std::string>(value), 0);
      return hash_utf16(std::get<std::string>(value));
    case Kind::Bytes:
      return hash_signed_bytes(std::views::reverse(std::get<std::string>(value)), 1);
    case Kind::Decimal:
    case Kind::Uuid: return hash_utf16(text_of(value, type));
    case Kind::List:
    case Kind::Record:
      for (std::size_t index = 0; const Value& item : std::get<std::vector<Value>>(value)) {
        hash = 31 * hash + child(item, type.kind == Kind::List ? 0 : index++);
      }
      break;
    case Kind::Map:
      for (const Value& entry : std::get<std::vector<Value>>(value)) {
        const auto& pair = std::get<std::vector<Value>>(entry);
        hash += child(pair[0], 0) ^ child(pair[1], 1);
      }
  }
  return hash;
}

std::uint32_t iceberg_hash(const Value& value) {
  std::string bytes;
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(*number >> shift);
  } else if (const auto* decimal = std::get_if<Decimal>(&value)) {
    for (auto rest = decimal->unscaled;; rest >>= 8) {
      bytes.insert(bytes.begin(), static_cast<char>(rest));
      if (rest >= -128 && rest <= 127) break;
    }
  } else {
    bytes = std::get<std::string>(value);
  }
  return murmur3(bytes);
}

}  // namespace partita::reference
