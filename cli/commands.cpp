#include "cli/commands.hpp"

namespace partita::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  // A line for each: commands.push_back(make_x_command()), declared in cli/commands.hpp.
  return commands;
}

}  // namespace partita::cli
