// A program of its own, because it replaces operator new to count.
#include <catch2/catch.hpp>
#include <cstdlib>
#include <new>

#include "partita/compile.hpp"
#include "partita/evaluator.hpp"
#include "partita/jit.hpp"

namespace {
thread_local std::size_t allocations = 0;
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc{};
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

TEST_CASE("a warm evaluator allocates nothing") {
  const auto engine = GENERATE(partita::Engine::Vm, partita::Engine::Jit);
  if (engine == partita::Engine::Jit && partita::why_no_jit()) return;
  const partita::Function length{{"length", 1, {partita::Kind::String}, {partita::Kind::Long}},
                                 [](const partita::Value& text) {
                                   return partita::Value{std::ssize(std::get<std::string>(text))};
                                 }};
  const auto program = partita::compile(
      {.strategy = R"({"zone": "Europe/Paris", "fields": [{"type": "month", "source": "ts"},
          {"type": "dateMacro", "source": "ts", "name": "ds", "macro": "yyyyMMdd~1d-1d"},
          {"type": "hash", "source": "email", "buckets": 4}, {"source": "email", "transform": "truncate[1]"},
          {"type": "custom", "source": "email", "name": "size", "function": "length"}]})",
       .filter = "ds >= 20240131 and email != nobody",
       .schema = partita::parse_schema(R"({"ts": "long", "email": "string"})")},
      {.functions = {length}});
  std::vector<std::int64_t> times;
  std::vector<std::string> emails;
  for (std::int64_t row = 0; row < 3'000; ++row) {
    times.push_back(1'704'067'200'000 + row * 7'919 % 3'000 * 10'000'000);
    emails.push_back(std::to_string(row % 50) + "-with-a-long-name@example.com");
  }
  partita::Batch batch{times.size()};
  batch.add("ts", times).add("email", emails);
  partita::Evaluator evaluator{with_engine(program, engine)};
  const auto allocations_of_a_pass = [&] {
    const std::size_t before = allocations;
    const bool has_partitions = evaluator.run(batch).partitions().size() > 100;
    for (std::size_t row = 0; has_partitions && row < times.size(); ++row) {
      evaluator.run_one({times[row], std::string_view{emails[row]}});
    }
    return allocations - before;
  };
  CHECK(allocations_of_a_pass() > 100);
  CHECK(allocations_of_a_pass() == 0);
}
