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

// Two columns, the second wrapped to the stream's width.
void print_entries(Stream& out, std::string_view heading, std::span<const Entry> entries);

void print_overview(Stream& out, std::span<const std::unique_ptr<Command>> commands);
void print_help(Stream& out, const About& about, const Flags& flags);

}  // namespace partita::cli
