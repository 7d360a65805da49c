// Runs a program as native code, where that is possible.
#include <iostream>
#include <partita/compile.hpp>
#include <partita/evaluator.hpp>
#include <partita/jit.hpp>
#include <vector>

int main() {
  auto program = partita::compile({
      .strategy = R"([{"transform": "bucket[16]", "source": "id"}])",
      .schema = partita::parse_schema(R"({"id": "long"})"),
  });
  if (const auto why = partita::why_no_jit()) {
    std::cerr << *why << '\n';
  } else {
    program = partita::with_engine(program, partita::Engine::Jit);
  }

  partita::Evaluator evaluator{program};
  const std::vector<std::int64_t> ids{34};
  std::cout << evaluator.run(partita::Batch{ids.size()}.add("id", ids)).route(0).path << '\n';
}
