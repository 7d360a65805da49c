// From the words of a command line to a command's flags.
#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace partita::cli {

// Hands each value to its flag, or returns false if the words ask for help. Throws Error (Usage).
[[nodiscard]] bool take_arguments(const About& about, const Flags& flags,
                                  std::span<const std::string> words);

}  // namespace partita::cli
