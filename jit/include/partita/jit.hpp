// Native code for a program's work on batches. Link partita::jit to use it.
//
//   const auto program = partita::with_engine(partita::compile(source), partita::Engine::Auto);
//
// Every engine gives the same results and the same errors. LLVM is loaded when native code is first
// wanted, and never before.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "partita/program.hpp"

namespace partita {

enum class Engine : std::uint8_t {
  Auto,  // the VM, then native code, compiled in the background once a job is long enough to gain
  Vm,    // the vector interpreter: what compile() and Program::load() give
  Jit,   // native code from the first batch
};

// The same program on an engine. Its copies and evaluators share the native code. Jit compiles
// before it returns, or throws Error (Usage) that says why it cannot; Auto then stays on the VM.
[[nodiscard]] Program with_engine(const Program& program, Engine engine);

// Why Engine::Jit cannot be used here, or nothing if it can. Loads LLVM to find out.
[[nodiscard]] std::optional<std::string> why_no_jit();

// The LLVM IR that Engine::Jit compiles for this CPU. Throws as with_engine does.
[[nodiscard]] std::string llvm_ir(const Program& program);

}  // namespace partita
