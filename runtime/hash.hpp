// The hashes behind partition values: Java's hashCode for Kite, and Murmur3 for Iceberg.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "partita/schema.hpp"
#include "partita/value.hpp"
#include "runtime/value_text.hpp"

namespace partita::runtime {

// The numbers are stored in artifacts.
enum class TextHash : std::uint8_t {
  Java = 0,   // String: over UTF-16 units
  Avro = 1,   // Avro's Utf8: over signed bytes
  Bytes = 2,  // ByteBuffer: from 1, last byte first
};

constexpr std::int32_t hash_long(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return static_cast<std::int32_t>(bits ^ (bits >> 32U));
}

// Java has a single NaN.
constexpr std::int32_t canonical_float(std::int32_t bits) {
  return (bits & INT32_MAX) > 0x7F80'0000 ? 0x7FC0'0000 : bits;
}

constexpr std::int64_t canonical_double(std::int64_t bits) {
  return (bits & INT64_MAX) > 0x7FF0'0000'0000'0000 ? 0x7FF8'0000'0000'0000 : bits;
}

[[nodiscard]] std::int32_t hash_text(std::string_view text, TextHash style);
// Any value, nested ones too; null is 0. `strings` is Java or Avro.
[[nodiscard]] std::int32_t hash_value(const Value& value, const Type& type, TextHash strings);

inline constexpr std::uint32_t kMurmurC1 = 0xCC9E'2D51;
inline constexpr std::uint32_t kMurmurC2 = 0x1B87'3593;
inline constexpr std::uint32_t kMurmurStep = 0xE654'6B64;
inline constexpr std::uint32_t kMurmurMix1 = 0x85EB'CA6B;
inline constexpr std::uint32_t kMurmurMix2 = 0xC2B2'AE35;

[[nodiscard]] std::int32_t murmur(std::string_view bytes);
[[nodiscard]] std::int32_t murmur_long(std::int64_t value);
// The shortest big-endian two's complement, as a view of `storage`.
[[nodiscard]] std::string_view decimal_bytes(Int128 unscaled, std::array<char, 16>& storage);

}  // namespace partita::runtime
