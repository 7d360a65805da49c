// A subcommand of `partita`, and the description of its flags. Only arguments.cpp sees the parser.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/console.hpp"

namespace partita::cli {

// Failures are thrown as partita::Error, whose code chooses among the last three.
enum class Exit : std::uint8_t { Done = 0, No = 1, Usage = 2, Data = 3, Io = 4 };
[[nodiscard]] Exit exit_for(ErrorCode code);

struct Flag {
  std::string names;        // `-s,--strategy`; without dashes, a positional argument
  std::string placeholder;  // `FILE`; empty for a switch
  std::string help;
  // Called for each value given. An Error from it is reported with the flag's name.
  std::function<void(const std::string&)> take;
  bool is_repeatable = false;
  bool is_required = false;

  [[nodiscard]] bool is_positional() const { return !names.starts_with('-'); }
};

// What a command accepts. Targets keep their values unless the flag is given.
//
//   flags.text("-o,--output", "DIR", output_, "the dataset's folder").is_required = true;
class Flags {
 public:
  using Text = std::string_view;

  Flag& add(Text names, Text placeholder, std::function<void(const std::string&)> take, Text help);
  Flag& toggle(Text names, bool& target, Text help);
  // An empty value is refused: it is most often an unset shell variable.
  Flag& text(Text names, Text placeholder, std::string& target, Text help);
  Flag& list(Text names, Text placeholder, std::vector<std::string>& target, Text help);
  // One of `choices`, in any letter case.
  Flag& choice(Text names, std::vector<std::string> choices, std::string& target, Text help);
  // From 1 to `most`.
  Flag& count(Text names, std::uint64_t& target, Text help, std::uint64_t most = 1ULL << 62U);
  // In bytes; typed as `256MB`, `1GiB` or `1.5 g`.
  Flag& size(Text names, std::uint64_t& target, Text help);

  [[nodiscard]] const std::vector<Flag>& all() const { return flags_; }

 private:
  std::vector<Flag> flags_;
};

struct About {
  std::string_view name;
  std::string_view summary;   // one line
  std::string_view examples;  // a command on each line
};

class Command {
 public:
  virtual ~Command() = default;

  [[nodiscard]] virtual About about() const = 0;
  virtual void declare(Flags& flags) = 0;
  virtual Exit run(Console& console) = 0;
};

}  // namespace partita::cli
