// Time zones. Instants, wall-clock times and offsets are all milliseconds.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace partita::runtime {

// Immutable and cheap to copy. Every call is total: instants far outside the years 1 to 9999 get
// the offset of the nearest one inside.
class Zone {
 public:
  static constexpr std::int64_t kNoOffset = std::numeric_limits<std::int32_t>::min();

  Zone() = default;  // UTC
  // An IANA name in any letter case, or an offset such as `+08:00`, `+8` or `UTC+8`. Throws Error
  // (Usage), with the nearest name as its hint, for anything else.
  [[nodiscard]] static Zone named(std::string_view name);

  // The canonical spelling: `UTC`, `+08:00`, `Asia/Shanghai`.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::optional<std::int64_t> fixed_offset() const;

  [[nodiscard]] std::int64_t offset_at(std::int64_t instant) const;
  // A wall time in a gap moves forward by the gap's length. A repeated one keeps
  // `preferred_offset` if that is valid, else takes the earlier instant.
  [[nodiscard]] std::int64_t instant_of(std::int64_t wall,
                                        std::int64_t preferred_offset = kNoOffset) const;
  // The first instant after this one at which the offset changes.
  [[nodiscard]] std::optional<std::int64_t> next_transition(std::int64_t instant) const;

  // The rules flattened for hot loops; empty for a fixed offset. Entry i covers the 2^30 ms (12
  // days) from kTableStart + (i << 30). Its low 30 bits say when in that stretch the offset
  // changes; the next two fields of 17 bits are the offsets before and after, in seconds plus
  // kTableBias. A stretch with several changes is kCrowded: ask offset_at.
  [[nodiscard]] std::span<const std::uint64_t> table() const;
  static constexpr int kStretchBits = 30;
  static constexpr int kOffsetBits = 17;
  static constexpr std::int64_t kTableBias = std::int64_t{1} << 16;
  static constexpr std::int64_t kTableStart = -(std::int64_t{1} << 41);  // the year 1900
  static constexpr std::size_t kTableSize = std::size_t{1} << 13;        // up to the year 2179
  static constexpr std::uint64_t kCrowded = 0;

 private:
  struct Rules;

  std::string name_ = "UTC";
  std::int64_t fixed_offset_ = 0;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace partita::runtime
