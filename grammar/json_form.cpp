#include "grammar/json_form.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "grammar/characters.hpp"
#include "runtime/limits.hpp"
#include "runtime/text.hpp"
#include "runtime/value_text.hpp"

namespace partita::grammar {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

std::string shape_name(Json::Shape shape) {
  constexpr std::array kNames{"null",     "true or false", "a number",
                              "a string", "an array",      "an object"};
  return kNames[static_cast<std::size_t>(shape)];
}

std::string shown(const Json& value) {
  if (value.is_array() || value.is_object()) return shape_name(value.shape);
  return value.is_string() ? runtime::in_quotes(value.text) : value.text.substr(0, 40);
}

// Builds the tree from nlohmann's events. They carry no positions, but they come token by token,
// so a cursor can follow them through the text.
class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  TreeBuilder(const SourceText& source, std::string_view noun, Json& root)
      : source_{source}, text_{source.text()}, noun_{noun}, root_{root} {}

  bool null() override { return scalar(Json::Shape::Null); }
  bool boolean(bool /*value*/) override { return scalar(Json::Shape::Boolean); }
  bool number_integer(number_integer_t /*value*/) override { return scalar(Json::Shape::Number); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return scalar(Json::Shape::Number); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return scalar(Json::Shape::Number);
  }
  bool binary(binary_t& /*value*/) override { return false; }
  bool string(string_t& value) override {
    add(Json::Shape::String).text = value;
    return true;
  }
  bool key(string_t& name) override {
    open_.back()->items.push_back({.key = name, .key_span = next_token()});
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(Json::Shape::Object); }
  bool start_array(std::size_t /*size*/) override { return open(Json::Shape::Array); }
  bool end_array() override { return close(); }
  bool end_object() override {
    refuse_repeated_keys(*open_.back());
    return close();
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    std::size_t begin = std::min(text_.find_first_not_of(kJsonSpace, cursor_), text_.size());
    const bool follows_comma = text_.substr(begin).starts_with(',');
    if (follows_comma || text_.substr(begin).starts_with(':')) {
      begin = std::min(text_.find_first_not_of(kJsonSpace, begin + 1), text_.size());
    }
    const std::string_view rest = text_.substr(begin);
    source_.fail({begin, rest.empty() ? 0 : runtime::first_code_point(rest).length},
                 "the " + std::string{noun_} + " is not valid JSON",
                 advice(rest, follows_comma, error.what()));
  }

  // The parser takes a zero byte for the end of the text.
  void expect_end() const {
    const std::size_t rest = text_.find_first_not_of(kJsonSpace, cursor_);
    if (rest != std::string_view::npos) {
      source_.fail({rest, 1}, "the " + std::string{noun_} + " has text after its end");
    }
  }

 private:
  [[nodiscard]] std::string advice(std::string_view rest, bool follows_comma,
                                   std::string_view reason) const {
    if (rest.empty() && !open_.empty()) {
      return std::string{"it ends before the closing "} + (open_.back()->is_array() ? ']' : '}');
    }
    if (std::string twin = twin_advice(rest); !twin.empty()) return twin;
    if (rest.starts_with('\'')) return "JSON strings have double quotes";
    if (rest.starts_with('/') || rest.starts_with('#')) return "JSON has no comments";
    if (follows_comma && (rest.starts_with(']') || rest.starts_with('}'))) {
      return "remove the comma before this";
    }
    if (!rest.empty() && is_ascii_letter(rest.front())) return "put the word in double quotes";
    // What is left of `[json.exception...] ... while parsing value - <cause>; last read: ...`.
    const std::size_t dash = reason.find(" - ");
    reason.remove_prefix(dash == std::string_view::npos ? reason.find("] ") + 2 : dash + 3);
    return runtime::printable(reason.substr(0, std::min<std::size_t>(reason.find("; last"), 120)));
  }

  Span next_token() {
    const std::size_t begin = text_.find_first_not_of(" \t\r\n,:", cursor_);
    cursor_ = begin + 1;
    if (text_[begin] == '"') {
      while (text_[cursor_] != '"') cursor_ += text_[cursor_] == '\\' ? 2 : 1;
      ++cursor_;
    } else if (std::string_view{"[]{}"}.find(text_[begin]) == std::string_view::npos) {
      cursor_ = std::min(text_.find_first_not_of("0123456789+-.Eaeflnrstu", begin), text_.size());
    }
    return {begin, cursor_ - begin};
  }

  Json& add(Json::Shape shape) {
    if (!open_.empty() && open_.back()->is_array()) open_.back()->items.emplace_back();
    Json& value = open_.empty() ? root_ : open_.back()->items.back();
    value.shape = shape;
    value.span = next_token();
    return value;
  }

  bool scalar(Json::Shape shape) {
    Json& value = add(shape);
    value.text = source_.at(value.span);
    return true;
  }

  bool open(Json::Shape shape) {
    open_.push_back(&add(shape));
    if (open_.size() > runtime::kMaxNesting) {
      source_.fail(open_.back()->span, "the " + std::string{noun_} +
                                           " is nested deeper than the limit of " +
                                           std::to_string(runtime::kMaxNesting));
    }
    return true;
  }

  bool close() {
    next_token();
    open_.pop_back();
    return true;
  }

  void refuse_repeated_keys(const Json& object) const {
    std::vector<std::pair<std::string_view, const Json*>> members;
    members.reserve(object.items.size());
    for (const Json& member : object.items) members.emplace_back(member.key, &member);
    std::sort(members.begin(), members.end());
    for (std::size_t i = 1; i < members.size(); ++i) {
      if (members[i].first != members[i - 1].first) continue;
      source_.fail(members[i].second->key_span,
                   "the key " + runtime::in_quotes(members[i].first) + " is given twice",
                   "keep one of them");
    }
  }

  const SourceText& source_;
  std::string_view text_;
  std::string_view noun_;
  Json& root_;
  std::vector<Json*> open_;
  std::size_t cursor_ = 0;
};

}  // namespace

const Json* Json::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Json::key);
  return is_object() && found != items.end() ? &*found : nullptr;
}

JsonForm::JsonForm(std::string_view text, ErrorCode code, std::string_view noun)
    : code_{code}, source_{std::string{checked_text(text, code, noun)}, code} {
  const std::string& json = source_.text();
  if (json.find_first_not_of(kJsonSpace) == std::string::npos) {
    throw Error{code, "the " + std::string{noun} + " is empty"};
  }
  TreeBuilder builder{source_, noun, root_};
  nlohmann::json::sax_parse(json.data(), json.data() + json.size(), &builder);
  builder.expect_end();
}

Place JsonForm::place(const Json& value, std::string_view where) const {
  Place place = source_.place(value.span);
  place.origin = where;
  if (value.key_span.length > 0) {
    place.origin += (where.empty() ? "" : ", ") + runtime::in_quotes(value.key);
  }
  return place;
}

void JsonForm::fail(const Json& value, std::string_view where, std::string message,
                    std::string hint) const {
  throw Error{code_, Diagnostic{std::move(message), place(value, where), std::move(hint)}};
}

void JsonForm::expect(const Json& value, Json::Shape shape, std::string_view where) const {
  if (value.shape != shape) {
    fail(value, where, "expected " + shape_name(shape) + ", but found " + shown(value));
  }
}

void JsonForm::expect_keys(const Json& object, const std::vector<std::string>& keys,
                           std::string_view where) const {
  expect(object, Json::Shape::Object, where);
  for (const Json& member : object.items) {
    if (std::ranges::find(keys, member.key) != keys.end()) continue;
    fail({.span = member.key_span}, where, "unknown attribute " + runtime::in_quotes(member.key),
         suggestion(member.key, keys, "attributes here"));
  }
}

const Json& JsonForm::member(const Json& object, std::string_view key,
                             std::string_view where) const {
  expect(object, Json::Shape::Object, where);
  const Json* found = object.find(key);
  if (found == nullptr) fail(object, where, runtime::in_quotes(key) + " is missing");
  return *found;
}

const std::string& JsonForm::string(const Json& value, std::string_view where) const {
  expect(value, Json::Shape::String, where);
  return value.text;
}

std::int64_t JsonForm::integer(const Json& value, std::int64_t min, std::int64_t max,
                               std::string_view where) const {
  // Kite takes a number in quotes too.
  const auto number = runtime::parse_integer(value.text);
  if (!number || *number < min || *number > max) {
    fail(value, where,
         "expected a whole number from " + std::to_string(min) + " to " + std::to_string(max) +
             ", but found " + shown(value));
  }
  return *number;
}

std::size_t JsonForm::choice(const Json& value, const std::vector<std::string>& choices,
                             std::string_view where) const {
  const std::string word = runtime::ascii_lower(string(value, where));
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (runtime::ascii_lower(choices[i]) == word) return i;
  }
  fail(value, where, "unknown " + (value.key.empty() ? "value" : value.key) + " " + shown(value),
       suggestion(value.text, choices, "choices"));
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace partita::grammar
