// Dates and times as people write them: year first, with an optional time and offset.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/zone.hpp"

namespace partita::runtime {

struct Moment {
  std::int32_t days = 0;          // since 1970, as written
  std::int64_t nanos_of_day = 0;  // as written
  bool has_time = false;
  std::optional<std::int32_t> offset_seconds{};
  int fraction_digits = 0;

  [[nodiscard]] std::int64_t wall_micros() const;
  // By its own offset if it has one, else read in `zone`.
  [[nodiscard]] std::int64_t instant_micros(const Zone& zone) const;
};

// Reads `2024-02-29`, `2024/2/29`, `2024.02.29` or `20240229`; then, after `T` or a space,
// `10:00[:00[.123456789]]` (`1000[00]` after a compact date); then `Z`, `UTC`, `+08`, `+0800` or
// `+08:00`. The date must exist, in the years 1 to 9999. Nothing is trimmed.
[[nodiscard]] std::optional<Moment> parse_moment(std::string_view text);

}  // namespace partita::runtime
