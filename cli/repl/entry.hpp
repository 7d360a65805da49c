// An entry is what the prompt acts on: a line, or the lines of pasted JSON.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace partita::cli::repl {

// Follows the brackets of JSON text, a character at a time.
class JsonNesting {
 public:
  void take(char character);

  [[nodiscard]] std::ptrdiff_t depth() const { return depth_; }
  [[nodiscard]] bool in_string() const { return in_string_; }

 private:
  std::ptrdiff_t depth_ = 0;
  bool in_string_ = false;
  bool is_escaped_ = false;
};

class EntryBuilder {
 public:
  // The entries that this line ends: none, its own, or before it one that it cannot continue.
  [[nodiscard]] std::vector<std::string> add(std::string_view line);
  // Gives up the unfinished entry.
  std::string take();

  [[nodiscard]] bool is_unfinished() const { return !text_.empty(); }

 private:
  std::string text_;
  bool is_json_ = false;
  JsonNesting nesting_;
};

// `:zone UTC` is `zone` and `UTC`. The name is empty if the entry is no command.
[[nodiscard]] std::pair<std::string_view, std::string_view> split_command(std::string_view entry);

// The command that takes such JSON: `strategy`, `schema`, `rule`, `calendar` or `records`.
[[nodiscard]] std::string_view command_for_json(std::string_view json);

// Objects, or an array of them, one to a line.
[[nodiscard]] std::string as_json_lines(std::string_view json);

}  // namespace partita::cli::repl
