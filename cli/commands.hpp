// The table of commands.
#pragma once

#include <memory>
#include <vector>

#include "cli/command.hpp"

namespace partita::cli {

// In the order of `partita --help`.
[[nodiscard]] std::vector<std::unique_ptr<Command>> all_commands();

}  // namespace partita::cli
