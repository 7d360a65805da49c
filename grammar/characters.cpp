#include "grammar/characters.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/text.hpp"

namespace partita::grammar {
namespace {

// The blocks of punctuation, symbols and spaces beyond ASCII.
constexpr std::array<std::pair<char32_t, char32_t>, 26> kNonLetters{{
    {0x80, 0xA9},        {0xAB, 0xB4},     {0xB6, 0xB9},     {0xBB, 0xBF},     {0xD7, 0xD7},
    {0xF7, 0xF7},        {0x60C, 0x60C},   {0x61B, 0x61F},   {0x964, 0x965},   {0x1680, 0x1680},
    {0x2000, 0x2BFF},    {0x2E00, 0x2E7F}, {0x3000, 0x3004}, {0x3008, 0x3020}, {0x30FB, 0x30FB},
    {0x3200, 0x33FF},    {0xE000, 0xF8FF}, {0xFE00, 0xFE6F}, {0xFEFF, 0xFF0F}, {0xFF1A, 0xFF20},
    {0xFF3B, 0xFF40},    {0xFF5B, 0xFF65}, {0xFFE0, 0xFFFF}, {0x3030, 0x3030}, {0x1F000, 0x1FFFF},
    {0xE0000, 0x10FFFF},
}};

constexpr bool within(char32_t c, char32_t first, char32_t last) { return c >= first && c <= last; }

char32_t lower_case(char32_t c) {
  if (within(c, 'A', 'Z') || within(c, 0xC0, 0xDE) || within(c, 0x391, 0x3AB) ||
      within(c, 0x410, 0x42F)) {
    return c + 0x20;
  }
  if (within(c, 0x400, 0x40F)) return c + 0x50;
  // In these blocks each capital is followed by its small letter.
  if (within(c, 0x100, 0x12F) || within(c, 0x14A, 0x177) || within(c, 0x1EA0, 0x1EFF)) {
    return c | 1U;
  }
  if (within(c, 0x139, 0x148) || within(c, 0x179, 0x17E)) return c + (c & 1U);
  return c;
}

}  // namespace

bool is_name_character(char32_t c) {
  if (c < 0x80) {
    return c == '_' || is_digit(static_cast<char>(c)) || is_ascii_letter(static_cast<char>(c));
  }
  return std::ranges::none_of(
      kNonLetters, [c](const auto& block) { return within(c, block.first, block.second); });
}

bool is_space(char32_t c) {
  return c == ' ' || within(c, '\t', '\r') || c == 0xA0 || within(c, 0x2000, 0x200B) ||
         within(c, 0x2028, 0x2029) || c == 0x202F || c == 0x205F || c == 0x3000 || c == 0xFEFF;
}

char ascii_twin(char32_t c) {
  if (within(c, 0x2018, 0x201B) || c == 0xB4) return '\'';
  if (within(c, 0x201C, 0x201F)) return '"';
  if (within(c, 0x2010, 0x2015) || c == 0x2212) return '-';
  if (c == 0x3001) return ',';
  if (c > 0x7F && is_space(c)) return ' ';
  if (within(c, 0xFF01, 0xFF5E) && !is_name_character(c)) return static_cast<char>(c - 0xFEE0);
  return 0;
}

std::string twin_advice(std::string_view text) {
  if (text.empty()) return {};
  const runtime::CodePoint first = runtime::first_code_point(text);
  const char twin = ascii_twin(first.value);
  if (twin == 0) return {};
  if (twin == ' ') return "this is a wide or invisible space: write a plain one";
  const bool is_quote = twin == '\'' || twin == '"';
  return std::string{text.substr(0, first.length)} +
         (is_quote ? " is a curly quote: write " : " only looks like it: write the plain ") + twin;
}

std::string to_name(std::string_view text) {
  std::string name;
  while (!text.empty()) {
    const runtime::CodePoint first = runtime::first_code_point(text);
    name += is_name_character(first.value) ? text.substr(0, first.length) : "_";
    text.remove_prefix(first.length);
  }
  return name;
}

std::u32string fold_case(std::string_view name) {
  std::u32string folded;
  while (!name.empty()) {
    const runtime::CodePoint first = runtime::first_code_point(name);
    folded += lower_case(first.value);
    name.remove_prefix(first.length);
  }
  return folded;
}

}  // namespace partita::grammar
