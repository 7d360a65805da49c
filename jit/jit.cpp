#include "partita/jit.hpp"

#include <stdexcept>
#include <utility>

#include "api/program_impl.hpp"
#include "jit/accelerators.hpp"
#include "jit/generator.hpp"

namespace partita {
namespace {

template <typename Result>
Result generate(Result (*step)(const jit::Request&), const Program& program) {
  const vm::Bytecode& bytecode = program.impl().executable->bytecode();
  try {
    return step({bytecode, jit::schedule(bytecode)});
  } catch (const std::runtime_error& failure) {
    throw Error{ErrorCode::Usage, std::string{"the JIT cannot run here: "} + failure.what(),
                "use the vm engine"};
  }
}

std::shared_ptr<vm::Accelerator> accelerator_for(const Program& program, Engine engine) {
  const auto& executable = program.impl().executable;
  switch (engine) {
    case Engine::Auto:
      return jit::patient_accelerator(executable,
                                      jit::break_even_rows(jit::schedule(executable->bytecode())));
    case Engine::Jit: return jit::ready_accelerator(generate(jit::generator().compile, program));
    case Engine::Vm: break;
  }
  return nullptr;
}

}  // namespace

Program with_engine(const Program& program, Engine engine) {
  auto impl = std::make_shared<Program::Impl>(program.impl());
  impl->accelerator = accelerator_for(program, engine);
  return Program{std::move(impl)};
}

std::optional<std::string> why_no_jit() {
  try {
    static_cast<void>(jit::generator());
    return std::nullopt;
  } catch (const Error& error) {
    return error.message();
  }
}

std::string llvm_ir(const Program& program) { return generate(jit::generator().print_ir, program); }

}  // namespace partita
