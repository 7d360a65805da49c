// The row stage of a program as one LLVM function of the type vm::NativeCode.
#pragma once

#include "jit/codegen/ir.hpp"
#include "jit/generator.hpp"

namespace partita::jit {

inline constexpr const char* kRowStageName = "row_stage";

void emit_row_stage(const Request& request, Ir& ir);

}  // namespace partita::jit
