// The two ways in which a program comes by native code: at once, or when it has proved worth it.
#pragma once

#include <cstdint>
#include <memory>

#include "jit/generator.hpp"
#include "vm/executable.hpp"

namespace partita::jit {

[[nodiscard]] std::shared_ptr<vm::Accelerator> ready_accelerator(MachineCode code);

// Leaves batches to the VM. Once they add up to `patience` rows it compiles on a thread of its own,
// which nothing ever waits for.
[[nodiscard]] std::shared_ptr<vm::Accelerator> patient_accelerator(
    std::shared_ptr<const vm::Executable> executable, std::uint64_t patience);

// The rows on which native code saves as much time as it takes to make.
[[nodiscard]] std::uint64_t break_even_rows(const Schedule& schedule);

}  // namespace partita::jit
