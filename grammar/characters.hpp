// Classes of characters. They are fixed here, not taken from a locale or a version of Unicode,
// because default field names depend on them.
#pragma once

#include <string>
#include <string_view>

namespace partita::grammar {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// A letter of any script, a digit, or `_`.
[[nodiscard]] bool is_name_character(char32_t c);
// With the wide, non-breaking and invisible spaces that come with pasted text.
[[nodiscard]] bool is_space(char32_t c);
// The ASCII punctuation that a word processor or an input method turned into `c`, or 0.
[[nodiscard]] char ascii_twin(char32_t c);
// If the text starts with such a character, the advice to replace it; else empty.
[[nodiscard]] std::string twin_advice(std::string_view text);

// The text with `_` for every character that a name cannot hold.
[[nodiscard]] std::string to_name(std::string_view text);
// Equal for names that differ only in the case of Latin, Greek or Cyrillic letters.
[[nodiscard]] std::u32string fold_case(std::string_view name);

}  // namespace partita::grammar
