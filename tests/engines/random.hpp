// Seeded choices that are the same with every standard library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace partita::engines {

class Random {
 public:
  explicit Random(std::uint64_t seed) : bits_{seed} {}

  std::int64_t any() { return static_cast<std::int64_t>(bits_()); }
  // Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(std::int64_t count) { return between(1, count) == 1; }
  // Of any size and sign, with the ends of the types well represented.
  std::int64_t number() {
    if (!one_in(4)) {
      const std::int64_t bits = any();
      return bits >> between(0, 63);
    }
    const auto edge = pick<std::int64_t>({0, INT32_MAX, INT32_MIN, INT64_MAX, 1LL << 53});
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(edge) + between(-2, 2));
  }

  template <typename Items>
  auto pick(const Items& items) {
    return *std::next(std::begin(items), between(0, std::ssize(items) - 1));
  }
  template <typename T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[between(0, std::ssize(items) - 1)];
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace partita::engines
