// The hashes of runtime/hash.hpp, in lanes.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vm/kernels/hash.cpp"
#include <hwy/foreach_target.h>

#include <array>
#include <cstring>

#include "runtime/hash.hpp"
#include "runtime/prefetch.hpp"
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

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

// Java's hash of ASCII text is a dot product with powers of 31, to which zeros in front add
// nothing. Each string becomes eight lanes that sum to its hash, and eight strings are summed
// together. No load leaves its text. Highway has neither multiply-and-add of bytes nor sums of
// neighbours.
constexpr U32 power_of_31(std::size_t exponent) {
  return exponent == 0 ? 1 : 31 * power_of_31(exponent - 1);
}

// The weight of each four bytes of a vector whose upper half holds n bytes, at its end.
constexpr auto kWeights = [] {
  std::array<std::array<U32, 8>, 17> weights{};
  for (std::size_t n = 0; n < weights.size(); ++n) {
    for (std::size_t lane = 0; lane < 4; ++lane) {
      weights[n][lane] = power_of_31(12 - 4 * lane + n);
      weights[n][lane + 4] = power_of_31(12 - 4 * lane);
    }
  }
  return weights;
}();

// Read at n, it keeps the last n of 16 bytes.
constexpr auto kKeepLast = [] {
  std::array<std::uint8_t, 32> keep{};
  for (std::size_t i = 16; i < keep.size(); ++i) keep[i] = 0xFF;
  return keep;
}();

template <typename Word>
HWY_INLINE Word word_at(const void* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

HWY_INLINE __m256i weighted(__m256i bytes, std::size_t upper_bytes) {
  const __m256i pairs = _mm256_maddubs_epi16(bytes, _mm256_set1_epi16(1 << 8 | 31));
  const __m256i words = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 31 * 31));
  return _mm256_mullo_epi32(words, word_at<__m256i>(&kWeights[upper_bytes]));
}

// Fewer than 16 bytes, at the end of a vector.
HWY_INLINE __m128i padded_in_front(const char* text, std::size_t size) {
  U64 front = 0;
  U64 back = 0;
  if (size >= 8) {
    front = word_at<U64>(text) << 8U << 8 * (15 - size);
    back = word_at<U64>(text + size - 8);
  } else if (size >= 4) {
    back = U64{word_at<U32>(text + size - 4)} << 32U | U64{word_at<U32>(text)} << 8 * (8 - size);
  } else {
    for (std::size_t i = 0; i < size; ++i)
      back = back >> 8U | U64{word_at<std::uint8_t>(text + i)} << 56U;
  }
  return _mm_set_epi64x(static_cast<I64>(back), static_cast<I64>(front));
}

// `seen` gathers the bytes' top bits, which are all clear in ASCII.
HWY_INLINE __m256i hash_lanes(std::string_view text, __m256i& seen) {
  const char* const data = text.data();
  const std::size_t head = text.size() <= 32 ? text.size() : (text.size() - 1) % 32 + 1;
  __m256i bytes;
  if (head >= 16) {
    const __m128i upper =
        _mm_and_si128(word_at<__m128i>(data + head - 16), word_at<__m128i>(&kKeepLast[head - 16]));
    bytes = _mm256_set_m128i(upper, word_at<__m128i>(data));
  } else {
    bytes = _mm256_set_m128i(_mm_setzero_si128(), padded_in_front(data, head));
  }
  seen = _mm256_or_si256(seen, bytes);
  __m256i sums = weighted(bytes, head >= 16 ? head - 16 : 0);
  for (std::size_t at = head; at < text.size(); at += 32) {
    constexpr auto kStride = static_cast<I32>(power_of_31(32));
    bytes = word_at<__m256i>(data + at);
    seen = _mm256_or_si256(seen, bytes);
    sums =
        _mm256_add_epi32(_mm256_mullo_epi32(sums, _mm256_set1_epi32(kStride)), weighted(bytes, 16));
  }
  return sums;
}

// False if any of the eight is not ASCII.
HWY_INLINE bool hash_eight(const std::string_view* texts, I32* out) {
  __m256i seen = _mm256_setzero_si256();
  const auto four = [&](const std::string_view* at) HWY_ATTR __attribute__((always_inline)) {
    runtime::prefetch(at->data(), kTextLookahead, 2);
    const __m256i first = _mm256_hadd_epi32(hash_lanes(at[0], seen), hash_lanes(at[1], seen));
    const __m256i sums = _mm256_hadd_epi32(
        first, _mm256_hadd_epi32(hash_lanes(at[2], seen), hash_lanes(at[3], seen)));
    return _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
  };
  const __m256i hashes = _mm256_set_m128i(four(texts + 4), four(texts));
  std::memcpy(out, &hashes, sizeof hashes);
  return _mm256_movemask_epi8(seen) == 0;
}

#else

bool hash_eight(const std::string_view* /*texts*/, I32* /*out*/) { return false; }

#endif

void hash_strings(const KernelArguments& arguments) {
  const KernelArguments k = arguments;
  const auto* const texts = static_cast<const std::string_view*>(k.a);
  auto* const out = static_cast<I32*>(k.out);
  for (std::size_t first = 0; first < k.rows; first += 8) {
    if (hash_eight(texts + first, out + first)) continue;
    for (std::size_t row = first; row < first + 8; ++row) {
      out[row] = runtime::hash_text(texts[row], static_cast<TextHash>(k.imm));
    }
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
