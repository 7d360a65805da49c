// Warnings about needed columns that can be read, but probably not as their user means them.
#pragma once

#include <vector>

#include "dataset/input/columns.hpp"

namespace partita::dataset::input {

// For a record, and the shape that it was planned from.
[[nodiscard]] std::vector<Diagnostic> doubts_about(const Column& record, const Shape& shape);

}  // namespace partita::dataset::input
