// The pages that --help prints.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "cli/command.hpp"

namespace partita::cli {

struct Entry {
  std::string term;
  std::string meaning;
};

// Breaks the text at spaces to fit the stream. The cursor stands at `indent`, as later lines will.
void print_wrapped(Stream& out, std::string_view text, std::size_t indent);
// Two columns, the second wrapped to the stream's width.
void print_entries(Stream& out, std::string_view heading, std::span<const Entry> entries);

void print_overview(Stream& out, std::span<const std::unique_ptr<Command>> commands);
void print_help(Stream& out, const About& about, const Flags& flags);

}  // namespace partita::cli
