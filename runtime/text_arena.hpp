// Storage for short-lived text. It keeps its memory, so a warm loop allocates nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

namespace partita::runtime {

class TextArena {
 public:
  // The copy stays where it is until clear().
  std::string_view keep(std::string_view text) {
    while (current_ < blocks_.size() &&
           blocks_[current_].capacity() - blocks_[current_].size() < text.size()) {
      ++current_;
    }
    if (current_ == blocks_.size()) {
      blocks_.emplace_back().reserve(std::max(text.size(), kBlockBytes));
    }
    auto& block = blocks_[current_];
    block.insert(block.end(), text.begin(), text.end());
    return {block.data() + block.size() - text.size(), text.size()};
  }

  void clear() {
    for (auto& block : blocks_) block.clear();
    current_ = 0;
  }

 private:
  static constexpr std::size_t kBlockBytes = 16'384;

  std::vector<std::vector<char>> blocks_;
  std::size_t current_ = 0;
};

}  // namespace partita::runtime
