#include "python/native/flat_buffer.hpp"

#include <bit>
#include <cstring>

namespace partita::python {
namespace {

static_assert(std::endian::native == std::endian::little);

// Appends `target`, and points the four bytes at `place` to it.
void link_flat(std::string& bytes, std::size_t place, const Flat& target) {
  pad_to_word(bytes);
  const auto distance = static_cast<std::uint32_t>(bytes.size() + target.entry - place);
  std::memcpy(&bytes[place], &distance, sizeof distance);
  bytes += target.bytes;
}

}  // namespace

// Every slot gets a word, after one for the way back to the list of slots. A narrower scalar is
// read from its word's low bytes.
Flat Flat::table(std::initializer_list<Slot> slots) {
  Flat flat;
  std::string& bytes = flat.bytes;
  append_number(static_cast<std::uint16_t>(4 + 2 * slots.size()), bytes);
  append_number(static_cast<std::uint16_t>(8 + 8 * slots.size()), bytes);
  std::uint16_t offset = 0;
  for (const Slot& slot : slots) {
    offset += 8;
    append_number<std::uint16_t>(std::holds_alternative<std::monostate>(slot) ? 0 : offset, bytes);
  }
  pad_to_word(bytes);

  flat.entry = bytes.size();
  append_number<std::uint64_t>(flat.entry, bytes);
  for (const Slot& slot : slots) {
    const auto* const scalar = std::get_if<std::int64_t>(&slot);
    append_number<std::int64_t>(scalar != nullptr ? *scalar : 0, bytes);
  }
  std::size_t place = flat.entry;
  for (const Slot& slot : slots) {
    place += 8;
    if (const auto* const object = std::get_if<Flat>(&slot)) link_flat(bytes, place, *object);
  }
  return flat;
}

Flat Flat::text(std::string_view text) {
  Flat flat;
  append_number(static_cast<std::uint32_t>(text.size()), flat.bytes);
  flat.bytes.append(text).push_back('\0');
  return flat;
}

Flat Flat::vector(std::span<const Flat> items) {
  Flat flat;
  append_number(static_cast<std::uint32_t>(items.size()), flat.bytes);
  flat.bytes.append(4 * items.size(), '\0');
  for (std::size_t i = 0; i < items.size(); ++i) link_flat(flat.bytes, 4 + 4 * i, items[i]);
  return flat;
}

Flat Flat::pairs(std::span<const std::int64_t> numbers) {
  Flat flat{.bytes = std::string(4, '\0'), .entry = 4};
  append_number(static_cast<std::uint32_t>(numbers.size() / 2), flat.bytes);
  for (const std::int64_t number : numbers) append_number(number, flat.bytes);
  return flat;
}

std::string Flat::finish() const {
  std::string buffer(4, '\0');
  link_flat(buffer, 0, *this);
  pad_to_word(buffer);
  return buffer;
}

}  // namespace partita::python
