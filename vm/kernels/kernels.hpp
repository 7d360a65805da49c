// The SIMD kernels. Each file is compiled for every CPU target, and chosen among at run time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/zone.hpp"
#include "vm/bytecode.hpp"
#include "vm/divider.hpp"
#include "vm/native.hpp"

namespace partita::vm {

// The arrays are laid out as Frame describes.
struct KernelArguments {
  void* out = nullptr;
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  std::size_t rows = 0;  // a multiple of kBlockRows
  std::int64_t imm = 0;
  Divider divider{};
  const runtime::Zone* zone = nullptr;
  std::array<bool, 3> is_uniform{};  // a, b, c: the same in every row
};

// Text usually lies in row order.
inline constexpr std::size_t kTextLookahead = 4'096;

using Kernel = void (*)(const KernelArguments& arguments);

// An instruction, with what a kernel may specialise on.
struct KernelRequest {
  Instruction instruction{};
  RegisterType operand = RegisterType::Bool;  // the type of a
  bool a_is_uniform = false;                  // the same in every row
  bool b_is_uniform = false;
};

// Each gives the best kernel for this CPU, or null if the instruction is not of its family.
[[nodiscard]] Kernel logic_kernel(const KernelRequest& request);
[[nodiscard]] Kernel arithmetic_kernel(const KernelRequest& request);
[[nodiscard]] Kernel time_kernel(const KernelRequest& request);
[[nodiscard]] Kernel hash_kernel(const KernelRequest& request);
[[nodiscard]] Kernel text_kernel(const KernelRequest& request);

// Null leaves the instruction to the scalar machine.
[[nodiscard]] inline Kernel kernel_for(const KernelRequest& request) {
  for (const auto family :
       {logic_kernel, arithmetic_kernel, time_kernel, hash_kernel, text_kernel}) {
    if (const Kernel kernel = family(request)) return kernel;
  }
  return nullptr;
}

// Views of Arrow strings, for as many of the rows as fill whole vectors. Gives that number.
[[nodiscard]] std::size_t load_views(const std::int32_t* offsets, const char* characters,
                                     std::size_t rows, std::string_view* out);

// A key's share of a slot in KeyIndex's table: nothing if it is null, (value - low + 1) * stride if
// it is in the window, else kOutside.
struct KeyWindow {
  static constexpr std::uint32_t kOutside = 0x8000'0000;

  std::int64_t low = 0;
  std::uint32_t width = 0;
  std::uint32_t stride = 0;
};

struct RoutingKernels {
  // Each adds a key's share to `slots`, or starts them if `is_first`.
  using AddKey = void (*)(const void* values, const std::uint64_t* present, const KeyWindow& window,
                          bool is_first, std::uint32_t* slots, std::size_t rows);
  AddKey add_i32;
  AddKey add_i64;
  // Gives table[slot] where `matched`, and `unmatched` elsewhere. Slots outside the table become
  // its last, and null `slots` are all 0. True if no result is all ones.
  bool (*look_up)(std::span<const std::uint32_t> table, std::uint32_t* slots,
                  const std::uint64_t* matched, std::uint32_t unmatched, std::uint32_t* out,
                  std::size_t rows);
};

[[nodiscard]] RoutingKernels routing_kernels();

}  // namespace partita::vm
