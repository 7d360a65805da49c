// The order in which native code does the row stage: what is generated inline, and in which loop.
#pragma once

#include <cstddef>
#include <vector>

#include "vm/bytecode.hpp"

namespace partita::jit {

// Calls to the VM's kernels, each over the whole vector, and then one fused loop. Another phase
// follows when a kernel needs a result of the loop, or shorter loops would do better.
struct Phase {
  std::vector<vm::Register> called;
  std::vector<vm::Register> fused;
};

struct Schedule {
  std::vector<Phase> phases;
  // By register: whether a fused result is wanted outside its loop, and so goes to its array.
  std::vector<bool> is_stored;
  // About how many machine operations are generated. Compile time grows in step with it.
  std::size_t cost = 0;
};

[[nodiscard]] Schedule schedule(const vm::Bytecode& bytecode);

}  // namespace partita::jit
