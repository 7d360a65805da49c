// A second implementation of strategies, filters and macros, written to be obviously right. It
// takes one record at a time, and shares no code with the compiler, the VM or their runtime.
#pragma once

#include <string>
#include <vector>

#include "tests/engines/reference/model.hpp"

namespace partita::reference {

enum class Fate : std::uint8_t { Routed, Filtered, Failed };

struct Verdict {
  Fate fate = Fate::Routed;
  std::string path{};
  std::vector<Value> values{};
};

// False if a macro on a given clock fails, which is an error before any record is seen.
[[nodiscard]] bool can_bind(const Model& model);
[[nodiscard]] Verdict route(const Model& model, const Record& record);

struct Typed {
  Value value;
  Type type;
};

// By its dotted name.
[[nodiscard]] Typed column_of(const Schema& schema, const Record& record, const std::string& name);

}  // namespace partita::reference
