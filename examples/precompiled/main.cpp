// Runs a program that was compiled with this host, which therefore holds no parser or compiler.
#include <iostream>
#include <partita/evaluator.hpp>

#include "events.ptc.hpp"

int main() {
  const auto program = partita::Program::from_artifact(partita::embedded::events);
  partita::Evaluator evaluator{program, {.business_date = "2024-02-29"}};

  for (const std::int64_t ts : {1709164800000, 1704067200000}) {
    const partita::Route& route = evaluator.run_one({ts});
    std::cout << (route.has_partition() ? route.path : "too old") << '\n';
  }
}
