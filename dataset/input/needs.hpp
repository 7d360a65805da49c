// What a strategy and a filter need of the input, known before there is a schema.
#pragma once

#include <vector>

#include "dataset/input/source.hpp"
#include "partita/program.hpp"

namespace partita::dataset::input {

// Throws Error (Strategy or Filter) for bad text, so that it is refused before any input is read.
[[nodiscard]] std::vector<Need> needs_of(const partita::Source& source);

}  // namespace partita::dataset::input
