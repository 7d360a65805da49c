#include "partita/error.hpp"

#include <algorithm>
#include <utility>

#include "runtime/text.hpp"

namespace partita {
namespace {

// East Asian scripts and emoji take two terminal cells, and combining marks none.
std::size_t cells_of(char32_t c) {
  if (c >= 0x300 && c <= 0x36F) return 0;
  const bool is_wide = (c >= 0x1100 && c <= 0x115F) || (c >= 0x2E80 && c <= 0xA4CF) ||
                       (c >= 0xAC00 && c <= 0xD7A3) || (c >= 0xF900 && c <= 0xFAFF) ||
                       (c >= 0xFF00 && c <= 0xFF60) || (c >= 0x1F300 && c <= 0x1FAFF) ||
                       (c >= 0x20000 && c <= 0x3FFFD);
  return is_wide ? 2 : 1;
}

std::size_t shown_width(std::string_view raw) {
  const std::string shown = runtime::printable(raw);
  std::size_t width = 0;
  for (std::string_view rest = shown; !rest.empty();) {
    const auto point = runtime::first_code_point(rest);
    width += cells_of(point.value);
    rest.remove_prefix(point.length);
  }
  return width;
}

std::string location_of(const Place& place) {
  std::string text = runtime::printable(place.origin);
  // The caret says it all for a one-line source without a name.
  if (place.line == 0 || (text.empty() && place.line == 1 && !place.excerpt.empty())) return text;
  text += (text.empty() ? "line " : ", line ") + std::to_string(place.line);
  if (place.column != 0) text += ", column " + std::to_string(place.column);
  return text;
}

}  // namespace

std::string Diagnostic::render() const {
  std::string text = location_of(place);
  if (!text.empty()) text += ": ";
  text += runtime::printable(message);
  if (place.excerpt.empty()) {
    return hint.empty() ? text : text + "\n  hint: " + runtime::printable(hint);
  }
  const std::string_view excerpt = place.excerpt;
  const std::size_t begin = std::min(place.mark_begin, excerpt.size());
  const std::size_t marked = shown_width(excerpt.substr(begin, place.mark_length));
  text += "\n  " + runtime::printable(excerpt) + "\n  ";
  text.append(shown_width(excerpt.substr(0, begin)), ' ');
  text += '^';
  text.append(std::max<std::size_t>(marked, 1) - 1, '~');
  return hint.empty() ? text : text + ' ' + runtime::printable(hint);
}

Error::Error(ErrorCode code, Diagnostic diagnostic)
    : std::runtime_error{diagnostic.render()}, code_{code}, diagnostic_{std::move(diagnostic)} {}

Error::Error(ErrorCode code, std::string_view message, std::string_view hint)
    : Error{code, Diagnostic{.message = std::string{message}, .hint = std::string{hint}}} {}

}  // namespace partita
