// Text as pointers and lengths. Whether lengths match is as good as random, so nothing branches on
// it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vm/kernels/text.cpp"
#include <hwy/foreach_target.h>

#include <array>
#include <cstring>

#include "runtime/prefetch.hpp"
#include "vm/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace partita::vm::HWY_NAMESPACE {
namespace {

// The order of a view's two words differs between standard libraries. This folds to a constant.
HWY_INLINE bool has_length_first() {
  return std::bit_cast<std::array<U64, 2>>(std::string_view{"x"})[0] == 1;
}

std::size_t views_of_offsets(const I32* offsets, const char* characters, std::size_t rows,
                             std::string_view* out) {
  const Lanes<I64> lanes;
  const hn::Rebind<I32, Lanes<I64>> narrow;
  const auto base = splat(reinterpret_cast<I64>(characters));
  std::size_t row = 0;
#pragma GCC unroll 2
  for (; row + hn::Lanes(lanes) <= rows; row += hn::Lanes(lanes)) {
    const auto begin = hn::PromoteTo(lanes, hn::LoadU(narrow, offsets + row));
    const auto length = hn::Sub(hn::PromoteTo(lanes, hn::LoadU(narrow, offsets + row + 1)), begin);
    const auto data = hn::Add(base, begin);
    hn::StoreInterleaved2(has_length_first() ? length : data, has_length_first() ? data : length,
                          lanes, reinterpret_cast<I64*>(out + row));
  }
  return row;
}

template <typename Word>
Word word_of(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Of the candidates, which have the length of `wanted`, those with its first and last Word too.
template <typename Word>
std::uint64_t same_ends(const std::string_view* texts, std::uint64_t candidates,
                        std::string_view wanted) {
  const std::size_t last = wanted.size() - sizeof(Word);
  const Word front = word_of<Word>(wanted.data());
  const Word back = word_of<Word>(wanted.data() + last);
  std::uint64_t bits = 0;
  for (; candidates != 0; candidates &= candidates - 1) {
    const char* const data = texts[std::countr_zero(candidates)].data();
    const bool is_same = ((word_of<Word>(data) ^ front) | (word_of<Word>(data + last) ^ back)) == 0;
    bits |= candidates & (0 - candidates) & (0 - std::uint64_t{is_same});
  }
  return bits;
}

U64 same_length(const std::string_view* texts, std::size_t length) {
  const Lanes<U64> lanes;
  U64 bits = 0;
#pragma GCC unroll 16
  for (std::size_t lane = 0; lane < kBlockRows; lane += hn::Lanes(lanes)) {
    Vector<U64> first;
    Vector<U64> second;
    hn::LoadInterleaved2(lanes, reinterpret_cast<const U64*>(texts + lane), first, second);
    bits |= bits_of(lanes, hn::Eq(has_length_first() ? first : second, splat<U64>(length))) << lane;
  }
  return bits;
}

std::uint64_t equal_in_block(const std::string_view* texts, std::string_view wanted) {
  std::uint64_t bits = same_length(texts, wanted.size());
  if (wanted.empty()) return bits;
  if (wanted.size() < 2) return same_ends<std::uint8_t>(texts, bits, wanted);
  if (wanted.size() < 4) return same_ends<std::uint16_t>(texts, bits, wanted);
  if (wanted.size() < 8) return same_ends<std::uint32_t>(texts, bits, wanted);
  bits = same_ends<std::uint64_t>(texts, bits, wanted);
  for (std::uint64_t open = wanted.size() > 16 ? bits : 0; open != 0; open &= open - 1) {
    const int row = std::countr_zero(open);
    bits ^= std::uint64_t{texts[row] != wanted} << row;
  }
  return bits;
}

template <bool kConstantFirst>
void equal_constant(const KernelArguments& k) {
  const auto* texts = static_cast<const std::string_view*>(kConstantFirst ? k.b : k.a);
  const auto wanted = *static_cast<const std::string_view*>(kConstantFirst ? k.a : k.b);
  for (std::size_t block = 0; block < k.rows; block += kBlockRows) {
    // Candidates are few and scattered, which the hardware does not see coming.
    runtime::prefetch(texts[block].data(), kTextLookahead, 8);
    static_cast<std::uint64_t*>(k.out)[block / kBlockRows] = equal_in_block(texts + block, wanted);
  }
}

Kernel choose_text(const KernelRequest& request) {
  if (request.instruction.op != Op::Equal || request.operand != RegisterType::Text) return nullptr;
  if (request.b_is_uniform) return equal_constant<false>;
  return request.a_is_uniform ? equal_constant<true> : nullptr;
}

}  // namespace
}  // namespace partita::vm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partita::vm {

HWY_EXPORT(choose_text);
HWY_EXPORT(views_of_offsets);

Kernel text_kernel(const KernelRequest& request) {
  return HWY_DYNAMIC_DISPATCH(choose_text)(request);
}

std::size_t load_views(const std::int32_t* offsets, const char* characters, std::size_t rows,
                       std::string_view* out) {
  return HWY_DYNAMIC_DISPATCH(views_of_offsets)(offsets, characters, rows, out);
}

}  // namespace partita::vm
#endif
