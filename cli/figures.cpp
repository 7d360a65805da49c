#include "cli/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace partita::cli {

std::string with_commas(std::uint64_t number) {
  if (number < 1'000) return std::to_string(number);
  return fmt::format("{},{:03}", with_commas(number / 1'000), number % 1'000);
}

std::string as_size(std::uint64_t bytes) {
  constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 999.95; ++unit) size /= 1'000;
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string as_bar(double fraction, std::size_t width, std::string_view empty) {
  const double filled = std::ceil(std::clamp(fraction, 0.0, 1.0) * static_cast<double>(width));
  std::string bar;
  for (std::size_t i = 0; i < width; ++i) bar += static_cast<double>(i) < filled ? "█" : empty;
  return bar;
}

}  // namespace partita::cli
