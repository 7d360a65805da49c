// Numbers as people read them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace partita::cli {

// `1,234,567`
[[nodiscard]] std::string with_commas(std::uint64_t number);
// `12.3 MB`
[[nodiscard]] std::string as_size(std::uint64_t bytes);
// `width` characters, filled from the left by a fraction from 0 to 1.
[[nodiscard]] std::string as_bar(double fraction, std::size_t width, std::string_view empty);

}  // namespace partita::cli
