// Floored division by a constant, as a multiplication (Granlund and Montgomery, 1994).
#pragma once

#include <bit>
#include <cstdint>

namespace partita::vm {

class Divider {
 public:
  Divider() = default;
  // Any positive divisor.
  explicit constexpr Divider(std::int64_t divisor)
      : divisor_{static_cast<std::uint64_t>(divisor)},
        shift_{static_cast<int>(std::bit_width(divisor_ - 1))},
        factor_{static_cast<std::uint64_t>(((Wide{1} << (63 + shift_)) - 1) / divisor_ + 1)} {}

  // A negative value is complemented, divided and complemented back, which rounds it down.
  [[nodiscard]] constexpr std::int64_t quotient(std::int64_t value) const {
    const auto sign = static_cast<std::uint64_t>(value >> 63);
    const std::uint64_t doubled = (static_cast<std::uint64_t>(value) ^ sign) << 1U;
    const auto high = static_cast<std::uint64_t>(Wide{doubled} * factor_ >> 64U);
    return static_cast<std::int64_t>(high >> shift_ ^ sign);
  }

  [[nodiscard]] constexpr std::int64_t remainder(std::int64_t value) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(value) -
                                     static_cast<std::uint64_t>(quotient(value)) * divisor_);
  }

 private:
  __extension__ using Wide = unsigned __int128;

  std::uint64_t divisor_ = 1;
  int shift_ = 0;
  std::uint64_t factor_ = std::uint64_t{1} << 63U;
};

static_assert(Divider{86'400'000}.quotient(-1) == -1);
static_assert(Divider{1}.quotient(INT64_MIN) == INT64_MIN);
static_assert(Divider{INT64_MAX}.quotient(INT64_MAX - 1) == 0);
static_assert(Divider{7}.remainder(INT64_MIN) == 6);

}  // namespace partita::vm
