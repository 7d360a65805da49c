// Reads digits and fixed text off the front of a string.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace partita::runtime {

// A read that fails marks the cursor as failed, so a parser tests once, at its end.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_{text} {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool is_done() const { return !failed_ && rest_.empty(); }
  [[nodiscard]] char peek() const { return rest_.empty() ? '\0' : rest_[0]; }
  [[nodiscard]] bool at_digit() const { return peek() >= '0' && peek() <= '9'; }

  void fail() { failed_ = true; }
  void skip(std::size_t bytes) { rest_.remove_prefix(bytes); }

  bool accept(char c) {
    if (rest_.empty() || rest_[0] != c) return false;
    skip(1);
    return true;
  }

  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    skip(text.size());
    return true;
  }

  // From `fewest` to `most` digits, as many as there are, making a number of at most `largest`.
  std::int32_t number(std::size_t fewest, std::size_t most, std::int32_t largest) {
    std::int64_t value = 0;
    std::size_t count = 0;
    for (; count < most && at_digit() && value <= largest; ++count) {
      value = value * 10 + (rest_[0] - '0');
      skip(1);
    }
    if (count >= fewest && value <= largest) return static_cast<std::int32_t>(value);
    fail();
    return 0;
  }

  // `Z`, `+08`, `+0800` or `+08:00`, in seconds.
  std::int32_t offset() {
    if (accept('Z') || accept('z')) return 0;
    const bool is_west = accept('-');
    if (!is_west && !accept('+')) fail();
    std::int32_t seconds = number(2, 2, 18) * 3'600;
    if (accept(':') || at_digit()) seconds += number(2, 2, 59) * 60;
    if (seconds > 18 * 3'600) fail();
    return is_west ? -seconds : seconds;
  }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace partita::runtime
