// As much of FlatBuffers as the metadata of Arrow IPC needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace partita::python {

// An object with all that it refers to. Its references are relative, so it is valid at any multiple
// of 8 bytes.
struct Flat {
  // A table's field: absent, a scalar of any width, or an object.
  using Slot = std::variant<std::monostate, std::int64_t, Flat>;

  std::string bytes{};
  std::size_t entry = 0;  // what a reference to it points at

  [[nodiscard]] static Flat table(std::initializer_list<Slot> slots);
  [[nodiscard]] static Flat text(std::string_view text);
  [[nodiscard]] static Flat vector(std::span<const Flat> items);
  // A vector of structs, each of two longs.
  [[nodiscard]] static Flat pairs(std::span<const std::int64_t> numbers);

  // A whole buffer with this object as its root, padded to 8 bytes.
  [[nodiscard]] std::string finish() const;
};

template <typename Number>
void append_number(Number number, std::string& out) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

inline void pad_to_word(std::string& bytes) { bytes.append(-bytes.size() % 8, '\0'); }

}  // namespace partita::python
