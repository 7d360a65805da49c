// Integer arithmetic, and the integer views of floats.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vm/kernels/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "runtime/hash.hpp"
#include "vm/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace partita::vm::HWY_NAMESPACE {
namespace {

template <typename T, Op kOp>
void combine_numbers(const KernelArguments& k) {
  fill<T>(k, [a = k.a, b = k.b](std::size_t row) HWY_ATTR {
    if constexpr (kOp == Op::Add) return hn::Add(load<T>(a, row), load<T>(b, row));
    if constexpr (kOp == Op::Sub) return hn::Sub(load<T>(a, row), load<T>(b, row));
    if constexpr (kOp == Op::Mul) return hn::Mul(load<T>(a, row), load<T>(b, row));
    if constexpr (kOp == Op::Min) return hn::Min(load<T>(a, row), load<T>(b, row));
    if constexpr (kOp == Op::Max) return hn::Max(load<T>(a, row), load<T>(b, row));
  });
}

// Below AVX-512 no vector does this faster.
void multiply_wide(const KernelArguments& k) {
  const auto* a = static_cast<const U64*>(k.a);
  const auto* b = static_cast<const U64*>(k.b);
  auto* out = static_cast<U64*>(k.out);
#pragma GCC unroll 4
  for (std::size_t row = 0, rows = k.rows; row < rows; ++row) out[row] = a[row] * b[row];
}

template <typename Out>
HWY_INLINE void store_wide(Vector<U64> value, void* array, std::size_t row) {
  const hn::Rebind<Out, Lanes<U64>> lanes;
  if constexpr (sizeof(Out) == sizeof(U64)) {
    hn::StoreU(value, lanes, static_cast<Out*>(array) + row);
  } else {
    hn::StoreU(hn::TruncateTo(lanes, value), lanes, static_cast<Out*>(array) + row);
  }
}

void narrow(const KernelArguments& arguments) {
  const KernelArguments k = arguments;
  for (std::size_t row = 0; row < k.rows; row += hn::Lanes(Lanes<U64>{})) {
    store_wide<U32>(load<U64>(k.a, row), k.out, row);
  }
}

void widen(const KernelArguments& k) {
  fill<I64>(k, [a = static_cast<const I32*>(k.a)](std::size_t row) HWY_ATTR {
    return hn::PromoteTo(Lanes<I64>{}, hn::LoadU(hn::Rebind<I32, Lanes<I64>>{}, a + row));
  });
}

template <Op kOp>
void divide_narrow(const KernelArguments& k) {
  const Divider32 divider{k.imm};
  fill<U32>(k, [divider, a = k.a, divisor = static_cast<U32>(k.imm)](std::size_t row) HWY_ATTR {
    auto value = load<U32>(a, row);
    if constexpr (kOp == Op::Bucket) value = hn::And(value, splat<U32>(INT32_MAX));
    const auto sign = as<U32>(hn::BroadcastSignBit(as<I32>(value)));
    const auto quotient = hn::Xor(divider.quotient(hn::Xor(value, sign)), sign);
    return kOp == Op::Div ? quotient : hn::Sub(value, hn::Mul(quotient, splat(divisor)));
  });
}

template <typename Out, Op kOp>
void divide_block_by_rows(const KernelArguments& k, std::size_t block) {
  for (std::size_t row = block; row < block + kBlockRows; ++row) {
    const I64 value = static_cast<const I64*>(k.a)[row];
    static_cast<Out*>(k.out)[row] =
        static_cast<Out>(kOp == Op::Div ? k.divider.quotient(value) : k.divider.remainder(value));
  }
}

// No vector unit divides 64-bit integers, but doubles do it exactly up to 2^50: the error of
// (x + 1/2) * (1/d) is then under half a step. The divisor's factors of two are shifted out first,
// which brings microseconds and nanoseconds into that range. Other blocks go a row at a time.
template <typename Out, Op kOp>
void divide_wide(const KernelArguments& arguments) {
  constexpr double kWhole = 0x1p52;  // from here up, a double's low bits are an integer
  const KernelArguments k = arguments;
  const int shift = std::min(std::countr_zero(static_cast<U64>(k.imm)), 12);
  const auto divisor = static_cast<double>(k.imm >> shift);
  const auto inverse = splat(1 / divisor);
  const auto half_step = splat(0.5 / divisor);
  const auto bias = splat(U64{1} << (50 + shift));
  const auto signed_whole = splat(kWhole * 1.5);
  for (std::size_t block = 0; block < k.rows; block += kBlockRows) {
    auto seen = splat<U64>(0);
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < kBlockRows; lane += hn::Lanes(Lanes<U64>{})) {
      const auto value = load<U64>(k.a, block + lane);
      const auto biased = hn::ShiftRightSame(hn::Add(value, bias), shift);
      seen = hn::Or(seen, biased);
      const auto real =
          hn::Sub(as<double>(hn::Or(biased, as<U64>(splat(kWhole)))), splat(kWhole + 0x1p50));
      auto result = hn::Floor(hn::MulAdd(real, inverse, half_step));
      if constexpr (kOp == Op::Mod) result = hn::NegMulAdd(result, splat(divisor), real);
      auto number = hn::Sub(as<U64>(hn::Add(result, signed_whole)), as<U64>(signed_whole));
      if constexpr (kOp == Op::Mod) {
        number =
            hn::Or(hn::ShiftLeftSame(number, shift), hn::And(value, splat((U64{1} << shift) - 1)));
      }
      store_wide<Out>(number, k.out, block + lane);
    }
    const bool is_exact =
        divisor <= 0x1p50 &&
        hn::AllTrue(Lanes<U64>{}, hn::Eq(hn::ShiftRight<51>(seen), splat<U64>(0)));
    if (!is_exact) divide_block_by_rows<Out, kOp>(k, block);
  }
}

template <Op kOp>
Kernel division(const KernelRequest& request) {
  const bool gives_narrow = request.instruction.type == RegisterType::I32;
  if (request.operand == RegisterType::I64) {
    return gives_narrow ? divide_wide<U32, kOp> : divide_wide<U64, kOp>;
  }
  return gives_narrow && suits_divider32(request.instruction.imm) ? divide_narrow<kOp> : nullptr;
}

template <typename T, Op kOp>
void view_floats(const KernelArguments& k) {
  constexpr T kMagnitude = hwy::LimitsMax<T>();
  constexpr auto kNan =
      static_cast<T>(sizeof(T) == 4 ? runtime::canonical_float(-1) : runtime::canonical_double(-1));
  constexpr T kInfinity = kNan & (kNan - 1);
  fill<T>(k, [a = k.a](std::size_t row) HWY_ATTR {
    auto bits = load<T>(a, row);
    const auto magnitude = hn::And(bits, splat(kMagnitude));
    if constexpr (kOp == Op::FloatOrder) {
      bits = hn::IfThenElse(hn::Lt(bits, splat<T>(0)), hn::Neg(magnitude), bits);
    }
    return hn::IfThenElse(hn::Gt(magnitude, splat(kInfinity)), splat(kNan), bits);
  });
}

Kernel choose_arithmetic(const KernelRequest& request) {
  const bool is_narrow = request.instruction.type == RegisterType::I32;
  const auto by_width = [&](Kernel i32, Kernel i64) { return is_narrow ? i32 : i64; };
  switch (request.instruction.op) {
    case Op::Add: return by_width(combine_numbers<U32, Op::Add>, combine_numbers<U64, Op::Add>);
    case Op::Sub: return by_width(combine_numbers<U32, Op::Sub>, combine_numbers<U64, Op::Sub>);
    case Op::Mul: return by_width(combine_numbers<U32, Op::Mul>, multiply_wide);
    case Op::Min: return by_width(combine_numbers<I32, Op::Min>, combine_numbers<I64, Op::Min>);
    case Op::Max: return by_width(combine_numbers<I32, Op::Max>, combine_numbers<I64, Op::Max>);
    case Op::Div: return division<Op::Div>(request);
    case Op::Mod: return division<Op::Mod>(request);
    case Op::Bucket:
      return suits_divider32(request.instruction.imm) ? divide_narrow<Op::Bucket> : nullptr;
    case Op::Resize:
      return request.operand == request.instruction.type ? nullptr : by_width(narrow, widen);
    case Op::FloatBits:
      return by_width(view_floats<I32, Op::FloatBits>, view_floats<I64, Op::FloatBits>);
    case Op::FloatOrder:
      return by_width(view_floats<I32, Op::FloatOrder>, view_floats<I64, Op::FloatOrder>);
    default: return nullptr;
  }
}

}  // namespace
}  // namespace partita::vm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partita::vm {

HWY_EXPORT(choose_arithmetic);

Kernel arithmetic_kernel(const KernelRequest& request) {
  return HWY_DYNAMIC_DISPATCH(choose_arithmetic)(request);
}

}  // namespace partita::vm
#endif
