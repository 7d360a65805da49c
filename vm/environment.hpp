// A program's bindings, checked and reduced to numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "partita/bindings.hpp"
#include "partita/value.hpp"
#include "runtime/zone.hpp"
#include "vm/executable.hpp"

namespace partita::vm {

struct Environment {
  runtime::Zone zone;               // the run's
  std::int64_t business_date = 0;   // an instant in milliseconds
  std::int64_t execution_time = 0;  // likewise
  bool business_date_is_given = false;
  std::vector<Value> provided;  // one for each of the bytecode's
};

// The instant in milliseconds. Throws Error (Usage), which calls the clock `what`.
[[nodiscard]] std::int64_t read_clock(const Clock& clock, const std::string& what,
                                      const runtime::Zone& zone);

// Throws Error (Usage) for a bad clock or zone, and a missing, unknown or mistyped provided value.
[[nodiscard]] Environment make_environment(const Executable& executable, const Bindings& bindings);

}  // namespace partita::vm
