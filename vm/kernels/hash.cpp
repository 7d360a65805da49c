// The hashes of runtime/hash.hpp, in lanes.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vm/kernels/hash.cpp"
#include <hwy/foreach_target.h>

#include <array>
#include <cstring>

#include "runtime/hash.hpp"
#include "vm/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace partita::vm::HWY_NAMESPACE {
namespace {

using runtime::TextHash;

HWY_INLINE Vector<U32> murmur_lanes(Vector<U32> hash, Vector<U32> word) {
  word = hn::RotateRight<32 - 15>(hn::Mul(word, splat(runtime::kMurmurC1)));
  hash = hn::RotateRight<32 - 13>(hn::Xor(hash, hn::Mul(word, splat(runtime::kMurmurC2))));
  return hn::Add(hn::Add(hash, hn::ShiftLeft<2>(hash)), splat(runtime::kMurmurStep));
}

template <Op kOp>
void hash_longs(const KernelArguments& k) {
  fill<U32>(k, [a = static_cast<const U32*>(k.a)](std::size_t row) HWY_ATTR {
    Vector<U32> low;
    Vector<U32> high;
    hn::LoadInterleaved2(Lanes<U32>{}, a + 2 * row, low, high);
    if (kOp == Op::HashLong) return hn::Xor(low, high);
    auto hash = hn::Xor(murmur_lanes(murmur_lanes(splat(0U), low), high), splat(8U));
    hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<16>(hash)), splat(runtime::kMurmurMix1));
    hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<13>(hash)), splat(runtime::kMurmurMix2));
    return hn::Xor(hash, hn::ShiftRight<16>(hash));
  });
}

void murmur_texts(const KernelArguments& k) {
  for (std::size_t row = 0; row < k.rows; ++row) {
    static_cast<I32*>(k.out)[row] = runtime::murmur(static_cast<const std::string_view*>(k.a)[row]);
  }
}

#if HWY_TARGET != HWY_SCALAR

// Java's hash of ASCII text is a dot product with powers of 31, to which zeros in front add
// nothing. So text is taken 16 bytes at a time, and what is left is padded in front. No load leaves
// the text.
using Bytes = hn::Full128<std::uint8_t>;
using Words = hn::Full128<U32>;

constexpr auto kPowersOf31 = [] {
  std::array<U32, 17> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 31;
  return powers;
}();
constexpr std::array<U32, 4> kWordWeights{kPowersOf31[12], kPowersOf31[8], kPowersOf31[4], 1};
// Read at n, it keeps a vector's last n bytes.
constexpr auto kKeepLast = [] {
  std::array<std::uint8_t, 32> keep{};
  for (std::size_t i = 16; i < keep.size(); ++i) keep[i] = 0xFF;
  return keep;
}();

// The hash of each four bytes.
HWY_INLINE hn::Vec<Words> hash_words(hn::Vec<Bytes> bytes) {
  const hn::Full128<std::uint16_t> halves;
  const auto pairs = hn::BitCast(halves, bytes);
  const auto first = hn::And(pairs, hn::Set(halves, 0xFF));
  const auto hashed = hn::Add(hn::Mul(first, hn::Set(halves, 31)), hn::ShiftRight<8>(pairs));
  const auto words = hn::BitCast(Words{}, hashed);
  return hn::Add(hn::Mul(hn::And(words, hn::Set(Words{}, 0xFFFF)), hn::Set(Words{}, 31 * 31)),
                 hn::ShiftRight<16>(words));
}

template <typename Word>
HWY_INLINE U64 word_at(const std::uint8_t* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Fewer than 16 bytes, at the end of a vector.
HWY_INLINE hn::Vec<Bytes> padded_in_front(const std::uint8_t* text, std::size_t size) {
  U64 front = 0;
  U64 back = 0;
  if (size >= 8) {
    front = word_at<U64>(text) << 8U << 8 * (15 - size);
    back = word_at<U64>(text + size - 8);
  } else if (size >= 4) {
    back = word_at<U32>(text + size - 4) << 32U | word_at<U32>(text) << 8 * (8 - size);
  } else {
    for (std::size_t i = 0; i < size; ++i) back = back >> 8U | U64{text[i]} << 56U;
  }
  const hn::Full128<U64> both;
  return hn::BitCast(Bytes{}, hn::InterleaveLower(hn::Set(both, front), hn::Set(both, back)));
}

HWY_INLINE I32 hash_string(std::string_view text, TextHash style) {
  const auto* data = reinterpret_cast<const std::uint8_t*>(text.data());
  const std::size_t size = text.size();
  auto seen = size < 16 ? padded_in_front(data, size) : hn::LoadU(Bytes{}, data);
  auto sums = hash_words(seen);
  const auto append = [&](hn::Vec<Bytes> bytes, std::size_t count) HWY_ATTR {
    seen = hn::Or(seen, bytes);
    sums = hn::Add(hn::Mul(sums, hn::Set(Words{}, kPowersOf31[count])), hash_words(bytes));
  };
  if (size >= 16) {
    std::size_t at = 16;
    for (; size - at > 16; at += 16) append(hn::LoadU(Bytes{}, data + at), 16);
    const auto keep = hn::LoadU(Bytes{}, kKeepLast.data() + (size - at));
    append(hn::And(hn::LoadU(Bytes{}, data + size - 16), keep), size - at);
  }
  const hn::Full128<std::int8_t> signs;
  if (!hn::AllFalse(signs, hn::Lt(hn::BitCast(signs, seen), hn::Zero(signs)))) [[unlikely]] {
    return runtime::hash_text(text, style);
  }
  const auto weighted = hn::Mul(sums, hn::LoadU(Words{}, kWordWeights.data()));
  return static_cast<I32>(hn::GetLane(hn::SumOfLanes(Words{}, weighted)));
}

#else

I32 hash_string(std::string_view text, TextHash style) { return runtime::hash_text(text, style); }

#endif

void hash_strings(const KernelArguments& arguments) {
  const KernelArguments k = arguments;
  for (std::size_t row = 0; row < k.rows; ++row) {
    static_cast<I32*>(k.out)[row] =
        hash_string(static_cast<const std::string_view*>(k.a)[row], static_cast<TextHash>(k.imm));
  }
}

Kernel choose_hash(const KernelRequest& request) {
  switch (request.instruction.op) {
    case Op::HashLong: return hash_longs<Op::HashLong>;
    case Op::MurmurLong: return hash_longs<Op::MurmurLong>;
    case Op::MurmurText: return murmur_texts;
    case Op::HashText:
      return static_cast<TextHash>(request.instruction.imm) == TextHash::Bytes ? nullptr
                                                                               : hash_strings;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace partita::vm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partita::vm {

HWY_EXPORT(choose_hash);

Kernel hash_kernel(const KernelRequest& request) {
  return HWY_DYNAMIC_DISPATCH(choose_hash)(request);
}

}  // namespace partita::vm
#endif
