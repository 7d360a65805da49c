#include "grammar/source_text.hpp"

#include <algorithm>
#include <utility>

#include "runtime/limits.hpp"
#include "runtime/text.hpp"

namespace partita::grammar {
namespace {

constexpr std::size_t kMilestoneBytes = 256;
constexpr std::size_t kContextBytes = 200;
constexpr std::size_t kMaxWarnings = 20;
constexpr std::size_t kMaxListed = 12;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

void SourceText::Position::advance(std::string_view text) {
  for (const char byte : text) {
    if (byte == '\n') {
      *this = {line + 1, 1};
    } else if (!continues_character(byte)) {
      ++column;
    }
  }
}

SourceText::SourceText(std::string text, ErrorCode code, std::string origin)
    : text_{std::move(text)}, code_{code}, origin_{std::move(origin)} {
  Position position;
  for (std::size_t begin = 0; begin + kMilestoneBytes <= text_.size(); begin += kMilestoneBytes) {
    position.advance(at({begin, kMilestoneBytes}));
    milestones_.push_back(position);
  }
}

Place SourceText::place(Span span) const {
  const std::size_t begin = std::min(span.begin, text_.size());
  const std::size_t length = std::min(span.length, kContextBytes);
  std::size_t first = begin - std::min(begin, kContextBytes);
  std::size_t last = std::min(begin + length + kContextBytes, text_.size());
  while (first > 0 && continues_character(text_[first])) --first;
  while (last < text_.size() && continues_character(text_[last])) ++last;
  Place place = runtime::place_in(at({first, last - first}), begin - first, length, origin_);

  const std::size_t passed = begin / kMilestoneBytes;
  Position position = passed == 0 ? Position{} : milestones_[passed - 1];
  position.advance(at({passed * kMilestoneBytes, begin % kMilestoneBytes}));
  place.line = position.line;
  place.column = position.column;
  return place;
}

void SourceText::fail(Span span, std::string message, std::string hint) const {
  throw Error{code_, Diagnostic{std::move(message), place(span), std::move(hint)}};
}

void SourceText::warn(Span span, std::string message, std::string hint) {
  if (warnings_.size() < kMaxWarnings) {
    warnings_.push_back({std::move(message), place(span), std::move(hint)});
  }
}

std::string_view checked_text(std::string_view text, ErrorCode code, std::string_view noun) {
  const std::string subject = "the " + std::string{noun};
  if (text.size() > runtime::kMaxSourceBytes) {
    throw Error{code, subject + " is longer than the limit of 1 MiB"};
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.substr(0, 2).find('\0') != std::string_view::npos) {
    throw Error{code, subject + " is UTF-16 or UTF-32 text", "save it as UTF-8"};
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (runtime::is_utf8(text)) return text;

  std::size_t bad = 0;
  while (runtime::first_code_point(text.substr(bad)).is_valid) {
    bad += runtime::first_code_point(text.substr(bad)).length;
  }
  throw Error{code, Diagnostic{subject + " is not UTF-8 text", runtime::place_in(text, bad, 1),
                               "it may be Latin-1 or GBK: save it as UTF-8"}};
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates,
                       std::string_view noun) {
  if (const auto near = runtime::nearest(word, candidates)) {
    return "did you mean " + runtime::in_quotes(*near) + "?";
  }
  if (candidates.empty()) return "there are no " + std::string{noun};
  std::string hint = "the " + std::string{noun} + " are ";
  for (std::size_t i = 0; i < std::min(candidates.size(), kMaxListed); ++i) {
    hint += (i == 0 ? "" : ", ") + runtime::printable(candidates[i]);
  }
  return candidates.size() > kMaxListed ? hint + ", ..." : hint;
}

}  // namespace partita::grammar
