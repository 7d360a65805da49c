// Reads lines at a terminal, with editing, history and completion.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "cli/console.hpp"
#include "cli/repl/completion.hpp"

namespace partita::cli::repl {

struct TypedLine {
  enum class Ending : std::uint8_t { Enter, Cancel, EndOfInput };

  Ending ending = Ending::Enter;
  std::string text{};
};

// Only one may exist, since it takes over the terminal and SIGINT.
class LineEditor {
 public:
  using Completer = std::function<Completion(std::string_view before_cursor)>;

  LineEditor(Stream& out, Completer complete);
  ~LineEditor();

  [[nodiscard]] TypedLine read(bool continues_entry);
  // Adds to the history, and to its file.
  void remember(std::string entry);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Whether Ctrl-C was pressed since the last line was read. Long work asks, and stops.
[[nodiscard]] bool is_interrupted();

}  // namespace partita::cli::repl
