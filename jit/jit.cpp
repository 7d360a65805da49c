#include "partita/jit.hpp"

#include "api/program_impl.hpp"

namespace partita {

std::optional<std::string> why_no_jit() { return "this build of Partita has no code generator"; }

Program with_engine(const Program& program, Engine engine) {
  if (engine == Engine::Jit) throw Error{ErrorCode::Usage, *why_no_jit()};
  return program;
}

std::string llvm_ir(const Program& /*program*/) { throw Error{ErrorCode::Usage, *why_no_jit()}; }

}  // namespace partita
