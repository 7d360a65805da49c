// JSON that people write by hand: strategies, schemas, rules and calendars. Every value knows where
// it stands, so that an error can point at it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/source_text.hpp"
#include "partita/error.hpp"

namespace partita::grammar {

struct Json {
  enum class Shape : std::uint8_t { Null, Boolean, Number, String, Array, Object };

  Shape shape = Shape::Null;
  std::string text{};         // a string's value; else a scalar as written
  std::vector<Json> items{};  // an array's items, or an object's members in order
  Span span{};                // of a scalar, or of the opening bracket
  std::string key{};          // if it is a member
  Span key_span{};

  [[nodiscard]] bool is_string() const { return shape == Shape::String; }
  [[nodiscard]] bool is_array() const { return shape == Shape::Array; }
  [[nodiscard]] bool is_object() const { return shape == Shape::Object; }
  // An object's member, or null.
  [[nodiscard]] const Json* find(std::string_view name) const;
};

// In each call, `where` says what the value belongs to (`field 2`) and may be empty. The place of
// an error adds the value's own key to it.
class JsonForm {
 public:
  // Throws Error with `code` for bad syntax, a repeated key, or text past the limits. `noun` names
  // the form in messages: "strategy".
  JsonForm(std::string_view text, ErrorCode code, std::string_view noun);

  [[nodiscard]] const Json& root() const { return root_; }

  [[nodiscard]] Place place(const Json& value, std::string_view where) const;
  [[noreturn]] void fail(const Json& value, std::string_view where, std::string message,
                         std::string hint = {}) const;

  // Each throws unless the value is what it asks for.
  void expect(const Json& value, Json::Shape shape, std::string_view where) const;
  // An object with no other keys than these.
  void expect_keys(const Json& object, const std::vector<std::string>& keys,
                   std::string_view where) const;
  [[nodiscard]] const Json& member(const Json& object, std::string_view key,
                                   std::string_view where) const;
  [[nodiscard]] const std::string& string(const Json& value, std::string_view where) const;
  [[nodiscard]] std::int64_t integer(const Json& value, std::int64_t min, std::int64_t max,
                                     std::string_view where) const;
  // The index of a string among `choices`, in any letter case.
  [[nodiscard]] std::size_t choice(const Json& value, const std::vector<std::string>& choices,
                                   std::string_view where) const;

 private:
  ErrorCode code_;
  SourceText source_;
  Json root_;
};

// The text as a JSON string, with its quotes.
[[nodiscard]] std::string json_string(std::string_view text);

}  // namespace partita::grammar
