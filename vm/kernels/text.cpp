// Text against a constant. Whether lengths match is as good as random, so nothing branches on it.
#include <bit>
#include <cstring>

#include "vm/kernels/kernels.hpp"

namespace partita::vm {
namespace {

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

std::uint64_t equal_in_block(const std::string_view* texts, std::string_view wanted) {
  std::uint64_t bits = 0;
#pragma GCC unroll 64
  for (int row = kBlockRows - 1; row >= 0; --row) {
    bits = 2 * bits + (texts[row].size() == wanted.size() ? 1 : 0);
  }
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
    const char* const ahead = texts[block].data();
    for (std::size_t line = 0; line < 8; ++line) prefetch(ahead, kTextLookahead + 64 * line);
    static_cast<std::uint64_t*>(k.out)[block / kBlockRows] = equal_in_block(texts + block, wanted);
  }
}

}  // namespace

Kernel text_kernel(const KernelRequest& request) {
  if (request.instruction.op != Op::Equal || request.operand != RegisterType::Text) return nullptr;
  if (request.b_is_uniform) return equal_constant<false>;
  return request.a_is_uniform ? equal_constant<true> : nullptr;
}

}  // namespace partita::vm
