#include "runtime/hash.hpp"

#include <bit>
#include <cstring>

#include "runtime/calendar.hpp"
#include "runtime/text.hpp"

namespace partita::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "hashes and bit masks read whole words");

constexpr std::uint32_t java_step(std::uint32_t hash, std::int32_t item) {
  return 31 * hash + static_cast<std::uint32_t>(item);
}

// Eight ASCII bytes at once: neighbours are combined, then pairs, then fours.
constexpr std::uint32_t java_steps(std::uint32_t hash, std::uint64_t bytes) {
  constexpr std::uint32_t kFour = 31 * 31 * 31 * 31;
  const std::uint64_t pairs =
      (bytes & 0x00FF'00FF'00FF'00FF) * 31 + (bytes >> 8U & 0x00FF'00FF'00FF'00FF);
  const std::uint64_t fours =
      (pairs & 0x0000'FFFF'0000'FFFF) * (31 * 31) + (pairs >> 16U & 0x0000'FFFF'0000'FFFF);
  return hash * (kFour * kFour) + static_cast<std::uint32_t>(fours) * kFour +
         static_cast<std::uint32_t>(fours >> 32U);
}

// Most scripts take two or three bytes, which are worth decoding in line.
CodePoint next_character(std::string_view text) {
  const auto byte = [text](std::size_t at) -> char32_t {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  const char32_t lead = byte(0);
  const char32_t second = byte(1) ^ 0x80U;
  const char32_t third = byte(2) ^ 0x80U;
  if (lead >= 0xC2 && lead < 0xE0 && second < 0x40) return {(lead & 0x1FU) << 6U | second, 2};
  if (lead > 0xE0 && lead < 0xED && (second | third) < 0x40)
    return {(lead & 0xFU) << 12U | second << 6U | third, 3};
  return first_code_point(text);
}

std::uint32_t hash_utf16(std::string_view text) {
  std::uint32_t hash = 0;
  while (!text.empty()) {
    if (static_cast<signed char>(text[0]) < 0) {
      const CodePoint point = next_character(text);
      const auto value = static_cast<std::int32_t>(point.value);
      hash = value < 0x10000
                 ? java_step(hash, value)
                 : java_step(java_step(hash, 0xD7C0 + value / 0x400), 0xDC00 + value % 0x400);
      text.remove_prefix(point.length);
      continue;
    }
    std::uint64_t bytes = UINT64_MAX;
    if (text.size() >= sizeof bytes) std::memcpy(&bytes, text.data(), sizeof bytes);
    const bool is_ascii = (bytes & 0x8080'8080'8080'8080) == 0;
    hash = is_ascii ? java_steps(hash, bytes) : java_step(hash, text[0]);
    text.remove_prefix(is_ascii ? sizeof bytes : 1);
  }
  return hash;
}

constexpr std::uint32_t murmur_scramble(std::uint32_t word) {
  return std::rotl(word * kMurmurC1, 15) * kMurmurC2;
}

constexpr std::uint32_t murmur_step(std::uint32_t hash, std::uint32_t word) {
  return std::rotl(hash ^ murmur_scramble(word), 13) * 5 + kMurmurStep;
}

constexpr std::int32_t murmur_finish(std::uint32_t hash, std::size_t length) {
  hash ^= static_cast<std::uint32_t>(length);
  hash = (hash ^ hash >> 16U) * kMurmurMix1;
  hash = (hash ^ hash >> 13U) * kMurmurMix2;
  return static_cast<std::int32_t>(hash ^ hash >> 16U);
}

std::int32_t hash_items(const std::vector<Value>& items, const Type& type, TextHash strings) {
  std::uint32_t hash = type.kind == Kind::Map ? 0 : 1;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (type.kind == Kind::Map) {
      const auto& entry = std::get<std::vector<Value>>(items[i]);
      hash += static_cast<std::uint32_t>(hash_value(entry[0], type.children[0].type, strings) ^
                                         hash_value(entry[1], type.children[1].type, strings));
    } else {
      const Field& child = type.children[type.kind == Kind::Record ? i : 0];
      hash = java_step(hash, hash_value(items[i], child.type, strings));
    }
  }
  return static_cast<std::int32_t>(hash);
}

}  // namespace

std::int32_t hash_text(std::string_view text, TextHash style) {
  std::uint32_t hash = 0;
  if (style == TextHash::Java) {
    hash = hash_utf16(text);
  } else if (style == TextHash::Avro) {
    for (const char byte : text) hash = java_step(hash, static_cast<signed char>(byte));
  } else {
    hash = 1;
    for (auto byte = text.rbegin(); byte != text.rend(); ++byte) {
      hash = java_step(hash, static_cast<signed char>(*byte));
    }
  }
  return static_cast<std::int32_t>(hash);
}

std::int32_t hash_value(const Value& value, const Type& type, TextHash strings) {
  if (value.is_null()) return 0;
  switch (type.kind) {
    case Kind::Boolean: return std::get<bool>(value) ? 1'231 : 1'237;
    case Kind::Int:
    case Kind::Date: return static_cast<std::int32_t>(std::get<std::int64_t>(value));
    case Kind::Long: return hash_long(std::get<std::int64_t>(value));
    case Kind::Timestamp:
    case Kind::TimestampTz:
      return hash_long(floor_div<std::int64_t>(std::get<std::int64_t>(value), 1'000));
    case Kind::Float:
      return canonical_float(
          std::bit_cast<std::int32_t>(static_cast<float>(std::get<double>(value))));
    case Kind::Double:
      return hash_long(canonical_double(std::bit_cast<std::int64_t>(std::get<double>(value))));
    case Kind::String: return hash_text(std::get<std::string>(value), strings);
    case Kind::Bytes: return hash_text(std::get<std::string>(value), TextHash::Bytes);
    case Kind::Uuid:
    case Kind::Decimal: {
      std::string text;
      append_cell(cell_of(value), type, text);
      return hash_text(text, TextHash::Java);
    }
    default: return hash_items(std::get<std::vector<Value>>(value), type, strings);
  }
}

std::int32_t murmur(std::string_view bytes) {
  std::uint32_t hash = 0;
  const std::size_t whole = bytes.size() / 4 * 4;
  for (std::size_t at = 0; at < whole; at += 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes.data() + at, 4);
    hash = murmur_step(hash, word);
  }
  std::uint32_t tail = 0;
  for (std::size_t at = bytes.size(); at > whole; --at) {
    tail = tail << 8U | static_cast<unsigned char>(bytes[at - 1]);
  }
  return murmur_finish(hash ^ murmur_scramble(tail), bytes.size());
}

std::int32_t murmur_long(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  const std::uint32_t low = murmur_step(0, static_cast<std::uint32_t>(bits));
  return murmur_finish(murmur_step(low, static_cast<std::uint32_t>(bits >> 32U)), 8);
}

std::string_view decimal_bytes(Int128 unscaled, std::array<char, 16>& storage) {
  std::size_t first = storage.size();
  for (bool is_done = false; !is_done;) {
    storage[--first] = static_cast<char>(unscaled);
    is_done = unscaled >= -128 && unscaled < 128;
    unscaled >>= 8;
  }
  return {storage.data() + first, storage.size() - first};
}

}  // namespace partita::runtime
