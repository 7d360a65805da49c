// Patterns in the letters of Java's SimpleDateFormat: English names, and weeks that start on
// Sunday.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/zone.hpp"

namespace partita::runtime {

class TimePattern {
 public:
  struct Token {
    char letter = 0;  // 0 for literal text
    std::size_t width = 0;
    std::string literal{};
    std::size_t position = 0;  // in the pattern, in bytes
  };

  // Throws Error (Strategy), with the pattern as its excerpt.
  explicit TimePattern(std::string_view pattern);

  [[nodiscard]] std::span<const Token> tokens() const { return tokens_; }
  [[nodiscard]] bool has_any(std::string_view letters) const;

  // Appends the text of a wall-clock time. `offset` is milliseconds east of UTC.
  void format(std::int32_t days, std::int32_t millis_of_day, std::int64_t offset,
              std::string& out) const;

  // The instant, in milliseconds, if the whole text fits and names a real time. It is read in
  // `zone` unless it has an offset. Absent fields are those of 1970-01-01 00:00.
  [[nodiscard]] std::optional<std::int64_t> parse(std::string_view text, const Zone& zone) const;

 private:
  std::vector<Token> tokens_;
};

}  // namespace partita::runtime
