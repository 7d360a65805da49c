// Random programs with records to match: close to the clocks, to changes of offset, to the ends of
// the calendar and to the ends of each type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/engines/reference/model.hpp"

namespace partita::engines {

struct Scenario {
  reference::Model model;
  std::vector<reference::Record> records;
};

[[nodiscard]] Scenario random_scenario(std::uint64_t seed, std::size_t rows);

}  // namespace partita::engines
