// Gives each distinct byte string a dense number.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "runtime/text_arena.hpp"

namespace partita::vm {

class Interner {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  // Stays where it is for the interner's life.
  [[nodiscard]] std::string_view text(std::uint32_t id) const { return entries_[id].text; }

  [[nodiscard]] std::uint32_t find(std::string_view text) const {
    return slots_[slot_of(entry_for(text))].id;
  }

  // A new string gets the number size().
  std::uint32_t intern(std::string_view text) {
    const Entry entry = entry_for(text);
    const std::size_t slot = slot_of(entry);
    return slots_[slot].id != kAbsent ? slots_[slot].id : insert(entry, slot);
  }

 private:
  // With the length, the two words are the whole of a string of up to 16 bytes.
  struct Entry {
    std::string_view text;
    std::uint64_t front = 0;
    std::uint64_t back = 0;
    std::uint64_t hash = 0;
  };

  struct Slot {
    std::uint32_t id = kAbsent;
    std::uint32_t tag = 0;
  };

  template <typename Word>
  static std::uint64_t word_at(const char* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  static std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
    __extension__ using Wide = unsigned __int128;
    const Wide product = Wide{a ^ 0x9E37'79B9'7F4A'7C15} * (b ^ 0xC2B2'AE3D'27D4'EB4F);
    return static_cast<std::uint64_t>(product >> 64U) ^ static_cast<std::uint64_t>(product);
  }

  static Entry entry_for(std::string_view text) {
    Entry entry{.text = text};
    const char* const data = text.data();
    const std::size_t size = text.size();
    std::uint64_t middle = size;
    if (size >= 4) {
      // Four overlapping reads cover any length from 4 to 16 without a branch on which.
      const std::size_t step = size >= 8 ? 4 : 0;
      entry.front = word_at<std::uint32_t>(data) << 32U | word_at<std::uint32_t>(data + step);
      entry.back = word_at<std::uint32_t>(data + size - 4) << 32U |
                   word_at<std::uint32_t>(data + size - 4 - step);
      for (std::size_t at = 8; at + 8 < size; at += 8) {
        middle = mix(middle, word_at<std::uint64_t>(data + at));
      }
    } else if (size > 0) {
      entry.front = word_at<std::uint8_t>(data) << 16U |
                    word_at<std::uint8_t>(data + size / 2) << 8U |
                    word_at<std::uint8_t>(data + size - 1);
    }
    entry.hash = mix(entry.front + middle, entry.back);
    return entry;
  }

  // Where the string is, or where it would go.
  [[nodiscard]] std::size_t slot_of(const Entry& wanted) const {
    const std::size_t last = slots_.size() - 1;
    for (std::size_t at = wanted.hash >> 32U & last;; at = (at + 1) & last) {
      const Slot slot = slots_[at];
      if (slot.id == kAbsent) return at;
      if (slot.tag != static_cast<std::uint32_t>(wanted.hash)) continue;
      const Entry& held = entries_[slot.id];
      if (held.front == wanted.front && held.back == wanted.back &&
          held.text.size() == wanted.text.size() &&
          (wanted.text.size() <= 16 || held.text == wanted.text)) {
        return at;
      }
    }
  }

  std::uint32_t insert(Entry entry, std::size_t slot);

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  std::vector<Entry> entries_;
  runtime::TextArena storage_;
};

}  // namespace partita::vm
