// From the paths that were given to the files to read, each with its format.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "dataset/input/reader.hpp"

namespace partita::dataset::input {

// A folder stands for the data files below it, by name. Throws Error.
[[nodiscard]] std::vector<std::unique_ptr<InputFile>> list_inputs(
    Context& context, const std::function<void()>& on_wait);

}  // namespace partita::dataset::input
