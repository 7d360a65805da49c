// Partita's side of the kernel comparison: kernel_worker vm|jit|floor FOLDER. For each workload
// named on standard input, it runs once and answers with the seconds taken and the result's digest.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "bench/workloads.hpp"

namespace partita::bench {
namespace {

template <typename Items>
Items read_items(const std::filesystem::path& file) {
  using Item = typename Items::value_type;
  Items items(std::filesystem::file_size(file) / sizeof(Item), Item{});
  std::ifstream{file, std::ios::binary}.read(
      reinterpret_cast<char*>(items.data()),
      static_cast<std::streamsize>(items.size() * sizeof(Item)));
  return items;
}

Strings read_strings(const std::filesystem::path& folder, const std::string& name) {
  return {read_items<std::vector<std::int32_t>>(folder / (name + ".offsets")),
          read_items<std::string>(folder / (name + ".characters"))};
}

template <typename Body>
double seconds_of(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

void serve(const std::string& engine, const std::filesystem::path& folder) {
  const Events events{read_items<std::vector<std::int64_t>>(folder / "ts.values"),
                      read_strings(folder, "email"), read_strings(folder, "city")};
  const std::vector<std::int32_t> column(events.times.size());
  DateColumns columns{column, column, column};
  for (std::string name; std::getline(std::cin, name);) {
    const auto workload = std::ranges::find(workloads(), name, &Workload::name);
    if (workload == workloads().end()) {
      std::cout << "cannot";
    } else if (engine == "floor") {
      std::cout << seconds_of([&] { copy_floor(events, columns); });
    } else {
      const Program program =
          with_engine(compile(source_of(*workload)), engine == "jit" ? Engine::Jit : Engine::Vm);
      std::cout << seconds_of([&] { consume(program, workload->output, events); }) << ' '
                << digest(program, events);
    }
    std::cout << std::endl;
  }
}

}  // namespace
}  // namespace partita::bench

int main(int count, char** words) {
  if (count != 3) {
    std::cerr << "usage: kernel_worker vm|jit|floor FOLDER\n";
    return 2;
  }
  partita::bench::serve(words[1], words[2]);
}
