#include "vm/interner.hpp"

namespace partita::vm {

std::uint32_t Interner::insert(Entry entry, std::size_t slot) {
  const auto id = static_cast<std::uint32_t>(entries_.size());
  entry.text = storage_.keep(entry.text);
  entries_.push_back(entry);
  slots_[slot] = {id, static_cast<std::uint32_t>(entry.hash)};
  // A sparse table makes the first probe all but certain, which is what keeps it predictable.
  if (4 * entries_.size() > slots_.size()) {
    slots_.assign(2 * slots_.size(), {});
    for (std::uint32_t held = 0; held <= id; ++held) {
      slots_[slot_of(entries_[held])] = {held, static_cast<std::uint32_t>(entries_[held].hash)};
    }
  }
  return id;
}

}  // namespace partita::vm
