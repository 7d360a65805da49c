// What Tab offers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace partita::cli::repl {

struct Workspace;

struct Completion {
  std::size_t start = 0;                  // of the word before the cursor
  std::vector<std::string> candidates{};  // each replaces that word
};

// Commands and their arguments, macro tokens inside a macro, and elsewhere columns.
[[nodiscard]] Completion complete(std::string_view before_cursor, const Workspace& workspace);

}  // namespace partita::cli::repl
