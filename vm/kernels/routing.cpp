// From keys to the slots of KeyIndex's table, and from slots to routes.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vm/kernels/routing.cpp"
#include <hwy/foreach_target.h>

#include <cstring>

#include "vm/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace partita::vm::HWY_NAMESPACE {
namespace {

// value - low, or something too large if that does not fit 32 bits.
template <typename T>
HWY_INLINE Vector<U32> distances(const void* values, std::size_t row, I64 low) {
  const auto low_half = splat(static_cast<U32>(low));
  if constexpr (sizeof(T) == sizeof(U32)) {
    return hn::Sub(load<U32>(values, row), low_half);
  } else {
    Vector<U32> lower;
    Vector<U32> upper;
    hn::LoadInterleaved2(Lanes<U32>{}, static_cast<const U32*>(values) + 2 * row, lower, upper);
    const auto borrow = hn::VecFromMask(Lanes<U32>{}, hn::Lt(lower, low_half));
    const auto is_near = hn::Eq(hn::Add(upper, borrow), splat(static_cast<U32>(low >> 32)));
    return hn::IfThenElse(is_near, hn::Sub(lower, low_half), splat(UINT32_MAX));
  }
}

template <typename T>
void add_key(const void* values, const U64* present, const KeyWindow& shared_window, bool is_first,
             U32* slots, std::size_t rows) {
  const Lanes<U32> lanes;
  const KeyWindow window = shared_window;
  const auto width = splat(window.width);
  const auto stride = splat(window.stride);
  for (std::size_t block = 0; block < rows; block += kBlockRows) {
    const U64 bits = present[block / kBlockRows];
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kBlockRows; lane += hn::Lanes(lanes)) {
      const auto distance = hn::Min(distances<T>(values, block + lane, window.low), width);
      const auto before = is_first ? hn::Zero(lanes) : load<U32>(slots, block + lane);
      auto after = hn::IfThenElse(hn::Eq(distance, width), splat(KeyWindow::kOutside),
                                  hn::Add(hn::Add(before, stride), hn::Mul(distance, stride)));
      if (bits != UINT64_MAX) after = hn::IfThenElse(mask_of(lanes, bits >> lane), after, before);
      hn::StoreU(after, lanes, slots + block + lane);
    }
  }
}

// On AMD's cores, plain loads beat the gather instruction.
HWY_INLINE void gather_block(const U32* HWY_RESTRICT table, const U32* slots,
                             U32* HWY_RESTRICT out) {
#pragma GCC unroll 32
  for (std::size_t lane = 0; lane < kBlockRows; lane += 2) {
    U64 pair = 0;
    std::memcpy(&pair, slots + lane, sizeof pair);
    out[lane] = table[static_cast<U32>(pair)];
    out[lane + 1] = table[pair >> 32U];
  }
}

bool look_up(std::span<const U32> table, U32* slots, const U64* matched, U32 unmatched, U32* out,
             std::size_t rows) {
  const Lanes<U32> lanes;
  if (slots != nullptr) {
    const auto last = splat(static_cast<U32>(table.size() - 1));
    for (std::size_t row = 0; row < rows; row += hn::Lanes(lanes)) {
      hn::StoreU(hn::Min(load<U32>(slots, row), last), lanes, slots + row);
    }
    for (std::size_t block = 0; block < rows; block += kBlockRows) {
      if (matched[block / kBlockRows] != 0) gather_block(table.data(), slots + block, out + block);
    }
  }
  const auto only = splat(table[0]);
  auto largest = hn::Zero(lanes);
  for (std::size_t block = 0; block < rows; block += kBlockRows) {
    const U64 bits = matched[block / kBlockRows];
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kBlockRows; lane += hn::Lanes(lanes)) {
      auto found = slots != nullptr ? load<U32>(out, block + lane) : only;
      if (bits != UINT64_MAX || slots == nullptr) {
        found = hn::IfThenElse(mask_of(lanes, bits >> lane), found, splat(unmatched));
        hn::StoreU(found, lanes, out + block + lane);
      }
      largest = hn::Max(largest, found);
    }
  }
  return hn::AllFalse(lanes, hn::Eq(largest, splat(UINT32_MAX)));
}

RoutingKernels choose_routing() { return {add_key<I32>, add_key<I64>, look_up}; }

}  // namespace
}  // namespace partita::vm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partita::vm {

HWY_EXPORT(choose_routing);

RoutingKernels routing_kernels() { return HWY_DYNAMIC_DISPATCH(choose_routing)(); }

}  // namespace partita::vm
#endif
