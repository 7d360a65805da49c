// Rows of text in aligned columns.
#pragma once

#include <string>
#include <vector>

#include "cli/console.hpp"

namespace partita::cli::repl {

struct Row {
  std::vector<std::string> cells;
  Style style = Style::Plain;
};

// With `clips`, the last column is cut at a terminal's edge. Stops at Ctrl-C.
void print_table(Stream& out, const std::vector<Row>& rows, bool clips = false);

}  // namespace partita::cli::repl
