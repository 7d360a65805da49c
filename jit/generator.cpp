#include "jit/generator.hpp"

#include <dlfcn.h>

#include "partita/error.hpp"

namespace partita::jit {

#ifdef PARTITA_GENERATOR_FILE

namespace {

const Generator* open_generator() {
  // The loader reads $ORIGIN as the folder of the program or library that holds this code, and
  // looks for the bare name on its run path, which is how a build tree finds it.
  for (const char* file : {"$ORIGIN/" PARTITA_PRIVATE_FROM_BIN "/" PARTITA_GENERATOR_FILE,
                           "$ORIGIN/" PARTITA_GENERATOR_FILE, PARTITA_GENERATOR_FILE}) {
    if (void* module = dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
      void* entry = dlsym(module, "partita_generator");
      if (entry != nullptr) return reinterpret_cast<decltype(&partita_generator)>(entry)();
    }
  }
  throw Error{ErrorCode::Usage, std::string{"the JIT cannot be loaded: "} + dlerror(),
              "put " PARTITA_GENERATOR_FILE " beside the program or in " PARTITA_PRIVATE_FROM_BIN
              ", or use the vm engine"};
}

}  // namespace

const Generator& generator() {
  static const Generator* const kLoaded = open_generator();
  return *kLoaded;
}

#else

const Generator& generator() {
  throw Error{ErrorCode::Usage, "this build of Partita has no JIT: it was built without LLVM",
              "use the vm engine, or build with LLVM 19 (llvm-19-dev) and -DPARTITA_LLVM=ON"};
}

#endif

}  // namespace partita::jit
