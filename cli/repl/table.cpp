#include "cli/repl/table.hpp"

#include <algorithm>
#include <cwchar>

#include "cli/repl/line_editor.hpp"
#include "runtime/text.hpp"

namespace partita::cli::repl {
namespace {

constexpr std::size_t kWidestColumn = 64;  // a longer cell shifts its own row only

struct Extent {
  std::size_t bytes = 0;
  std::size_t width = 0;
};

// As much of the text as fits in `room` terminal cells.
Extent extent_of(std::string_view text, std::size_t room = SIZE_MAX) {
  Extent extent;
  while (extent.bytes < text.size()) {
    const auto point = runtime::first_code_point(text.substr(extent.bytes));
    const auto width =
        static_cast<std::size_t>(std::abs(wcwidth(static_cast<wchar_t>(point.value))));
    if (extent.width + width > room) break;
    extent = {extent.bytes + point.length, extent.width + width};
  }
  return extent;
}

}  // namespace

void print_table(Stream& out, const std::vector<Row>& rows, bool clips) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.cells.size()));
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const auto width = extent_of(runtime::printable(row.cells[i])).width;
      if (width <= kWidestColumn) widths[i] = std::max(widths[i], width);
    }
  }
  for (const auto& row : rows) {
    if (is_interrupted()) return;
    std::string line;
    std::size_t padding = 0;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      auto cell = runtime::printable(row.cells[i]);
      line.append(padding, ' ');
      if (clips && out.is_terminal() && i + 1 == row.cells.size()) {
        const auto room = out.width() - std::min(out.width(), extent_of(line).width + 1);
        if (extent_of(cell).width > room) cell = cell.substr(0, extent_of(cell, room).bytes) + "…";
      }
      line += cell;
      padding = 2 + widths[i] - std::min(widths[i], extent_of(cell).width);
    }
    out.line(line, row.style);
  }
}

}  // namespace partita::cli::repl
