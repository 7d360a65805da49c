#include "cli/command.hpp"

#include <utility>

#include "cli/typed_text.hpp"

namespace partita::cli {
namespace {

const std::string& non_empty(const std::string& value) {
  if (value.empty()) throw Error{ErrorCode::Usage, "the value is empty"};
  return value;
}

}  // namespace

Exit exit_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::Data: return Exit::Data;
    case ErrorCode::Io:
    case ErrorCode::Conflict: return Exit::Io;
    default: return Exit::Usage;
  }
}

Flag& Flags::add(Text names, Text placeholder, std::function<void(const std::string&)> take,
                 Text help) {
  return flags_.emplace_back(
      Flag{std::string{names}, std::string{placeholder}, std::string{help}, std::move(take)});
}

Flag& Flags::toggle(Text names, bool& target, Text help) {
  const auto take = [&target](const std::string& value) {
    if (value != "true") throw Error{ErrorCode::Usage, "this flag takes no value"};
    target = true;
  };
  return add(names, "", take, help);
}

Flag& Flags::text(Text names, Text placeholder, std::string& target, Text help) {
  const auto take = [&target](const std::string& value) { target = non_empty(value); };
  return add(names, placeholder, take, help);
}

Flag& Flags::list(Text names, Text placeholder, std::vector<std::string>& target, Text help) {
  const auto take = [&target](const std::string& value) { target.push_back(non_empty(value)); };
  Flag& flag = add(names, placeholder, take, help);
  flag.is_repeatable = true;
  return flag;
}

Flag& Flags::choice(Text names, std::vector<std::string> choices, std::string& target, Text help) {
  const auto placeholder = joined(choices, "|");
  const auto take = [&target, choices = std::move(choices)](const std::string& value) {
    target = parse_choice(value, choices);
  };
  return add(names, placeholder, take, help);
}

Flag& Flags::count(Text names, std::uint64_t& target, Text help, std::uint64_t most) {
  const auto take = [&target, most](const std::string& value) {
    target = parse_count(value, most);
  };
  return add(names, "N", take, help);
}

Flag& Flags::size(Text names, std::uint64_t& target, Text help) {
  const auto take = [&target](const std::string& value) { target = parse_size(value); };
  return add(names, "SIZE", take, help);
}

}  // namespace partita::cli
