#include "runtime/text.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace partita::runtime {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

std::size_t character_start(std::string_view text, std::size_t at) {
  for (int back = 0; back < 3 && at > 0 && at < text.size() && is_continuation(text[at]); ++back) {
    --at;
  }
  return at;
}

void append_byte_escape(char byte, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const auto value = static_cast<unsigned char>(byte);
  out += {'\\', 'x', kDigits[value >> 4U], kDigits[value & 15U]};
}

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> previous(to.size() + 1);
  std::vector<std::size_t> current(to.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    current[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      current[j] = std::min({replaced, previous[j] + 1, current[j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
    std::swap(older, previous);
    std::swap(previous, current);
  }
  return previous.back();
}

}  // namespace

CodePoint first_code_point(std::string_view text) {
  constexpr CodePoint kInvalid{.value = 0xFFFD, .length = 1, .is_valid = false};
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {.value = lead};
  const std::size_t length = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return kInvalid;
  char32_t value = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (!is_continuation(text[i])) return kInvalid;
    value = value << 6U | (static_cast<unsigned char>(text[i]) & 0x3FU);
  }
  const bool is_overlong = (length == 3 && value < 0x800) || (length == 4 && value < 0x10000);
  if (is_overlong || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) return kInvalid;
  return {.value = value, .length = length};
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const CodePoint point = first_code_point(text);
    if (!point.is_valid) return false;
    text.remove_prefix(point.length);
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto [value, length, is_valid] = first_code_point(text);
    const std::string_view bytes = text.substr(0, length);
    if (value == '\n' || value == '\r' || value == '\t') {
      out += {'\\', value == '\n' ? 'n' : (value == '\r' ? 'r' : 't')};
    } else if (!is_valid || value < 0x20 || (value >= 0x7F && value < 0xA0)) {
      for (const char byte : bytes) append_byte_escape(byte, out);
    } else {
      out += bytes;
    }
    text.remove_prefix(length);
  }
  return out;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kShown = 100;
  if (text.size() <= kShown) return '"' + printable(text) + '"';
  return '"' + printable(text.substr(0, character_start(text, kShown))) + "...\"";
}

std::string ascii_lower(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates) {
  constexpr std::size_t kLongestWord = 128;
  if (word.size() > kLongestWord) return std::nullopt;
  const std::string lower = ascii_lower(word);
  std::optional<std::string> best;
  std::size_t bound = std::min<std::size_t>((word.size() + 3) / 3, 4) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= word.size() + bound) continue;
    const std::size_t distance = edit_distance(lower, ascii_lower(candidate));
    if (distance < bound && distance < std::max(word.size(), candidate.size())) {
      best = candidate;
      bound = distance;
    }
  }
  return best;
}

Place place_in(std::string_view source, std::size_t begin, std::size_t length, std::string origin) {
  constexpr std::size_t kContext = 60;
  begin = std::min(begin, source.size());
  const std::string_view before = source.substr(0, begin);
  const std::size_t line_begin = before.rfind('\n') + 1;
  const std::size_t line_end = std::min(source.find_first_of("\r\n", begin), source.size());
  const std::string_view line_start = before.substr(line_begin);
  length = std::min({length, line_end - begin, kContext});

  const std::size_t from =
      line_start.size() > kContext ? character_start(source, begin - kContext) : line_begin;
  const std::size_t to = line_end - begin - length > kContext
                             ? character_start(source, begin + length + kContext)
                             : line_end;
  std::string excerpt = from > line_begin ? "..." : "";
  const std::size_t mark_begin = excerpt.size() + begin - from;
  excerpt += source.substr(from, to - from);
  if (to < line_end) excerpt += "...";
  return {.origin = std::move(origin),
          .line = static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1,
          .column = line_start.size() + 1 -
                    static_cast<std::size_t>(std::ranges::count_if(line_start, is_continuation)),
          .excerpt = std::move(excerpt),
          .mark_begin = mark_begin,
          .mark_length = length};
}

}  // namespace partita::runtime
