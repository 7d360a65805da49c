// Masks, comparisons and selection.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vm/kernels/logic.cpp"
#include <hwy/foreach_target.h>

#include "vm/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace partita::vm::HWY_NAMESPACE {
namespace {

template <Op kOp>
void combine_masks(const KernelArguments& k) {
  const auto* a = static_cast<const U64*>(k.a);
  const auto* b = static_cast<const U64*>(k.b);
  auto* out = static_cast<U64*>(k.out);
  for (std::size_t word = 0, words = k.rows / kBlockRows; word < words; ++word) {
    out[word] =
        kOp == Op::Not ? ~a[word] : (kOp == Op::And ? a[word] & b[word] : a[word] | b[word]);
  }
}

void select_masks(const KernelArguments& k) {
  for (std::size_t word = 0; word < k.rows / kBlockRows; ++word) {
    const U64 chosen = static_cast<const U64*>(k.a)[word];
    static_cast<U64*>(k.out)[word] = (chosen & static_cast<const U64*>(k.b)[word]) |
                                     (~chosen & static_cast<const U64*>(k.c)[word]);
  }
}

template <typename T>
void select_numbers(const KernelArguments& k) {
  const auto* chosen = static_cast<const U64*>(k.a);
  fill<T>(k, [chosen, b = k.b, c = k.c](std::size_t row) HWY_ATTR {
    const auto mask = mask_of(Lanes<T>{}, chosen[row / kBlockRows] >> row % kBlockRows);
    return hn::IfThenElse(mask, load<T>(b, row), load<T>(c, row));
  });
}

template <typename T, Op kOp>
void compare(const KernelArguments& arguments) {
  const KernelArguments k = arguments;
  const Lanes<T> lanes;
  for (std::size_t block = 0; block < k.rows; block += kBlockRows) {
    // A constant is read from its first block only, which leaves the cache to the data.
    const auto start = [&](std::size_t operand) { return k.is_uniform[operand] ? 0 : block; };
    U64 bits = 0;
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < kBlockRows; lane += hn::Lanes(lanes)) {
      const auto a = load<T>(k.a, start(0) + lane);
      const auto b = load<T>(k.b, start(1) + lane);
      if constexpr (kOp == Op::InRange) {
        bits |= bits_of(lanes, hn::Or(hn::Lt(a, b), hn::Gt(a, load<T>(k.c, start(2) + lane))))
                << lane;
      } else {
        bits |= bits_of(lanes, kOp == Op::Equal ? hn::Eq(a, b) : hn::Lt(a, b)) << lane;
      }
    }
    static_cast<U64*>(k.out)[block / kBlockRows] = kOp == Op::InRange ? ~bits : bits;
  }
}

template <Op kOp>
Kernel comparison(RegisterType type) {
  if (type == RegisterType::I32) return compare<I32, kOp>;
  return type == RegisterType::I64 ? compare<I64, kOp> : nullptr;
}

Kernel choose_logic(const KernelRequest& request) {
  const RegisterType type = request.instruction.type;
  switch (request.instruction.op) {
    case Op::And: return combine_masks<Op::And>;
    case Op::Or: return combine_masks<Op::Or>;
    case Op::Not: return combine_masks<Op::Not>;
    case Op::Select:
      if (type == RegisterType::Bool) return select_masks;
      if (type == RegisterType::I32) return select_numbers<I32>;
      return type == RegisterType::I64 ? select_numbers<I64> : nullptr;
    case Op::Equal: return comparison<Op::Equal>(request.operand);
    case Op::Less: return comparison<Op::Less>(request.operand);
    case Op::InRange: return comparison<Op::InRange>(request.operand);
    default: return nullptr;
  }
}

}  // namespace
}  // namespace partita::vm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partita::vm {

HWY_EXPORT(choose_logic);

Kernel logic_kernel(const KernelRequest& request) {
  return HWY_DYNAMIC_DISPATCH(choose_logic)(request);
}

}  // namespace partita::vm
#endif
