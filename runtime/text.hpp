// Users' text inside messages: places, quoting and suggestions.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "partita/error.hpp"

namespace partita::runtime {

struct CodePoint {
  char32_t value = 0;
  std::size_t length = 1;
  bool is_valid = true;  // a byte that starts no valid sequence is U+FFFD, of length 1
};

// The first character of non-empty UTF-8 text.
[[nodiscard]] CodePoint first_code_point(std::string_view text);
[[nodiscard]] bool is_utf8(std::string_view text);

// Control characters and invalid bytes as escapes, so that a terminal shows and never obeys them.
[[nodiscard]] std::string printable(std::string_view text);
// Printable, in double quotes, and cut short if long.
[[nodiscard]] std::string in_quotes(std::string_view text);

[[nodiscard]] std::string ascii_lower(std::string_view text);

// Without the ASCII white space around it.
[[nodiscard]] std::string_view trimmed(std::string_view text);

// The candidate that `word` most likely misspells, if any is close.
[[nodiscard]] std::optional<std::string> nearest(std::string_view word,
                                                 std::span<const std::string> candidates);

// The place of the bytes [begin, begin + length) in `source`; a long line is cut around them.
[[nodiscard]] Place place_in(std::string_view source, std::size_t begin, std::size_t length,
                             std::string origin = {});

}  // namespace partita::runtime
