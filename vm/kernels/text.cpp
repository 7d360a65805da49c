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

// The rows of a block that have the length of `wanted`, and its first and last Word.
template <typename Word>
std::uint64_t same_ends(const std::string_view* texts, std::string_view wanted) {
  const std::size_t last = wanted.size() - sizeof(Word);
  const Word front = word_of<Word>(wanted.data());
  const Word back = word_of<Word>(wanted.data() + last);
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (int row = kBlockRows - 1; row >= 0; --row) {
    const std::size_t size_difference = texts[row].size() ^ wanted.size();
    // Text of another length may be too short to read, so `wanted` stands in for it.
    const char* data = texts[row].data();
    asm("" : "+r"(data));  // a load that the compiler cannot skip keeps this a conditional move
    data = size_difference == 0 ? data : wanted.data();
    const std::uint64_t difference =
        size_difference | (word_of<Word>(data) ^ front) | (word_of<Word>(data + last) ^ back);
    bits = 2 * bits + (difference == 0 ? 1 : 0);
  }
  return bits;
}

std::uint64_t equal_in_block(const std::string_view* texts, std::string_view wanted) {
  std::uint64_t bits = 0;
  if (wanted.empty()) {
    for (std::size_t row = 0; row < kBlockRows; ++row)
      bits |= std::uint64_t{texts[row].empty()} << row;
    return bits;
  }
  if (wanted.size() < 2) return same_ends<std::uint8_t>(texts, wanted);
  if (wanted.size() < 4) return same_ends<std::uint16_t>(texts, wanted);
  if (wanted.size() < 8) return same_ends<std::uint32_t>(texts, wanted);
  bits = same_ends<std::uint64_t>(texts, wanted);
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
