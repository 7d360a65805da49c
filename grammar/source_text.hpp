// The text that a syntax tree points into, and the diagnostics about it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "partita/error.hpp"

namespace partita::grammar {

// In bytes.
struct Span {
  std::size_t begin = 0;
  std::size_t length = 0;

  [[nodiscard]] std::size_t end() const { return begin + length; }
};

class SourceText {
 public:
  SourceText() = default;
  // Errors get `code`, and `origin` in their place.
  SourceText(std::string text, ErrorCode code, std::string origin = {});

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string_view at(Span span) const {
    return std::string_view{text_}.substr(span.begin, span.length);
  }
  // Takes constant time, so every macro of a long filter can have its place.
  [[nodiscard]] Place place(Span span) const;
  [[noreturn]] void fail(Span span, std::string message, std::string hint = {}) const;

  // Only the first few are kept.
  void warn(Span span, std::string message, std::string hint);
  [[nodiscard]] const std::vector<Diagnostic>& warnings() const { return warnings_; }

 private:
  struct Position {
    std::size_t line = 1;
    std::size_t column = 1;

    void advance(std::string_view text);
  };

  std::string text_;
  ErrorCode code_ = ErrorCode::Filter;
  std::string origin_;
  std::vector<Position> milestones_;  // at regular distances
  std::vector<Diagnostic> warnings_;
};

// Text as an editor saved it, as UTF-8 without a byte-order mark. Throws Error if it is too long or
// in another encoding. `noun` names it in messages: "strategy".
[[nodiscard]] std::string_view checked_text(std::string_view text, ErrorCode code,
                                            std::string_view noun);

// "did you mean ...?" if a candidate is near the word; else "<noun> are a, b, c".
[[nodiscard]] std::string suggestion(std::string_view word,
                                     const std::vector<std::string>& candidates,
                                     std::string_view noun);

}  // namespace partita::grammar
