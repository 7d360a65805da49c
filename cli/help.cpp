#include "cli/help.hpp"

#include <algorithm>
#include <vector>

namespace partita::cli {
namespace {

constexpr std::size_t kLongestTerm = 30;  // a longer one gets a line to itself

void print_examples(Stream& out, std::string_view examples) {
  out.line().line("Examples:", Style::Bold);
  while (!examples.empty()) {
    const auto line = examples.substr(0, examples.find('\n'));
    out.print("  ").line(line);
    examples.remove_prefix(std::min(line.size() + 1, examples.size()));
  }
}

std::string term_of(const Flag& flag) {
  if (flag.is_positional()) {
    return flag.placeholder + (flag.is_repeatable && !flag.placeholder.ends_with('.') ? "..." : "");
  }
  auto term = flag.names;
  if (const auto comma = term.find(','); comma != std::string::npos) term.insert(comma + 1, " ");
  return flag.placeholder.empty() ? term : term + " " + flag.placeholder;
}

std::string usage_of(const About& about, const Flags& flags) {
  std::string required;
  std::string operands;
  for (const auto& flag : flags.all()) {
    if (flag.is_positional()) {
      operands += flag.is_required ? " " + term_of(flag) : " [" + term_of(flag) + "]";
    } else if (flag.is_required) {
      required += " " + flag.names.substr(0, flag.names.find(',')) + " " + flag.placeholder;
    }
  }
  return "partita " + std::string{about.name} + required + " [flags]" + operands;
}

}  // namespace

void print_wrapped(Stream& out, std::string_view text, std::size_t indent) {
  const auto room = std::clamp(out.width(), indent + 24, indent + 80) - indent;
  while (text.size() > room && text.rfind(' ', room) != std::string_view::npos) {
    const auto end = text.rfind(' ', room);
    out.line(text.substr(0, end)).print(std::string(indent, ' '));
    text.remove_prefix(end + 1);
  }
  out.line(text);
}

void print_entries(Stream& out, std::string_view heading, std::span<const Entry> entries) {
  std::size_t width = 0;
  for (const auto& entry : entries) {
    if (entry.term.size() <= kLongestTerm) width = std::max(width, entry.term.size());
  }
  out.line(heading, Style::Bold);
  for (const auto& [term, meaning] : entries) {
    out.print("  ").print(term, Style::Cyan);
    if (term.size() > width) out.line();
    out.print(std::string(term.size() > width ? width + 4 : width + 2 - term.size(), ' '));
    print_wrapped(out, meaning, width + 4);
  }
}

void print_overview(Stream& out, std::span<const std::unique_ptr<Command>> commands) {
  std::vector<Entry> entries;
  for (const auto& command : commands) {
    const auto about = command->about();
    entries.push_back({std::string{about.name}, std::string{about.summary}});
  }
  out.line("Partita lands records as partitioned datasets, and finds them again.").line();
  out.print("Usage: ", Style::Bold).line("partita COMMAND [flags]");
  out.line("       partita COMMAND --help").line("       partita --version").line();
  print_entries(out, "Commands:", entries);
  print_examples(out,
                 "partita write -s strategy.json -o events events.jsonl\n"
                 "partita read events -f 'ts >= 2024-02-29'\n"
                 "partita resolve 'ds=${yyyyMMdd-1d}'");
}

void print_help(Stream& out, const About& about, const Flags& flags) {
  std::vector<Entry> entries;
  for (const bool positional : {true, false}) {
    for (const auto& flag : flags.all()) {
      if (flag.is_positional() == positional) entries.push_back({term_of(flag), flag.help});
    }
  }
  print_wrapped(out, "partita " + std::string{about.name} + ": " + std::string{about.summary}, 0);
  out.line().print("Usage: ", Style::Bold).line(usage_of(about, flags)).line();
  print_entries(out, "Arguments:", entries);
  print_examples(out, about.examples);
}

}  // namespace partita::cli
